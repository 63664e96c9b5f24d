// The format of a key record. Its Kafka key is the key's id, which is 16 random bytes. Its value is:
//
//   1 byte    the version, which is 1
//   12 bytes  a random nonce
//   65 bytes  encrypted with AES-256-GCM under the master key:
//               1 byte    1 for a key, or 0 for a key that has been destroyed
//               32 bytes  the SHA-256 of the subject's id, or zeros
//               32 bytes  the key, or zeros
//   16 bytes  the tag, which also covers the version and then the key's id
//
// A destroyed key keeps a record, and gets no tombstone. So a key that is merely missing never counts as forgotten.
// That record no longer says whose the key was. The id that is all zeros belongs to no key. Its record, of a destroyed
// key, is written to make Kafka start a new segment.
#include <millrace/connectors/keyring/key_record.hpp>

#include <algorithm>

namespace millrace::detail::keyring {
namespace {

constexpr char key_record_version = 1;
constexpr std::size_t subject_at = 1;
constexpr std::size_t key_at = subject_at + sizeof(Digest);
using PlainKeyRecord = Secret<key_at + sizeof(SecretKey::bytes)>;

std::string associated_with(const KeyId& id) { return key_record_version + std::string(view_of(id)); }

}  // namespace

std::string wrap(const SecretKey& master, const KeyId& id, const KeyRecord& record) {
  PlainKeyRecord plain;
  plain.bytes.front() = record.is_destroyed ? 0 : 1;
  std::ranges::copy(record.subject, &plain.bytes[subject_at]);
  std::ranges::copy(record.key.bytes, &plain.bytes[key_at]);
  return key_record_version + encrypt(master, associated_with(id), view_of(plain.bytes));
}

std::optional<KeyRecord> unwrap(const SecretKey& master, const KeyId& id, std::string_view stored) {
  PlainKeyRecord plain;
  if (!stored.starts_with(key_record_version) || !decrypt(master, associated_with(id), stored.substr(1), plain.bytes))
    return std::nullopt;
  KeyRecord record{.is_destroyed = plain.bytes.front() == 0};
  std::copy_n(&plain.bytes[subject_at], record.subject.size(), record.subject.begin());
  std::copy_n(&plain.bytes[key_at], record.key.bytes.size(), record.key.bytes.begin());
  return record;
}

bool has_unknown_version(std::string_view stored) { return !stored.empty() && stored.front() != key_record_version; }

}  // namespace millrace::detail::keyring
