// The format of a sealed value. It is text, so that JSON, CSV and SQL carry it unchanged: "sealed:", and then these
// bytes in base64.
//
//   1 byte      the version, which is 1
//   16 bytes    the key's id
//   12 bytes    a random nonce
//   32*N bytes  the value as JSON, padded with spaces, and encrypted with AES-256-GCM under that key
//   16 bytes    the tag, which also covers the version and the key's id
#include <millrace/connectors/keyring/sealed_text.hpp>

#include <fmt/format.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail::keyring {
namespace {

constexpr std::string_view sealed_prefix = "sealed:";
constexpr char sealed_version = 1;
constexpr std::size_t sealed_head = 1 + sizeof(KeyId);
// The padding hides the exact length, which alone would tell `true` from `false`.
constexpr std::size_t padding_unit = 32;

[[noreturn]] void refuse_as_unsealed() {
  throw BadRecord("expected a sealed value, found other text, which is not shown because it may be personal");
}

}  // namespace

std::string seal_with(const KeyId& id, const SecretKey& key, std::string json) {
  constexpr std::size_t largest = max_record_bytes / 2;
  if (json.size() > largest) throw Error(fmt::format("a value to seal may have at most {} MiB", largest >> 20));
  json.append(padding_unit - 1 - (json.size() + padding_unit - 1) % padding_unit, ' ');
  std::string bytes = sealed_version + std::string(view_of(id));
  bytes += encrypt(key, bytes, json);
  std::string text(sealed_prefix);
  append_base64(bytes, text);
  return text;
}

SealedText::SealedText(std::string_view text) {
  if (!text.starts_with(sealed_prefix)) refuse_as_unsealed();
  try {
    read_base64(text.substr(sealed_prefix.size()), bytes_);
  } catch (const BadRecord&) {
    refuse_as_unsealed();
  }
  if (bytes_.size() < sealed_head + padding_unit + cipher_overhead)
    throw BadRecord("the sealed value has been cut short");
  if (bytes_.front() != sealed_version) {
    throw BadRecord(fmt::format("the sealed value has version {}, so it is damaged or comes from a newer release",
                                static_cast<unsigned char>(bytes_.front())));
  }
}

KeyId SealedText::key_id() const {
  KeyId id{};
  bytes_.copy(id.data(), id.size(), 1);
  return id;
}

std::string SealedText::open_with(const SecretKey& key) const {
  const std::string_view bytes = bytes_;
  std::string json(bytes.size() - sealed_head - cipher_overhead, '\0');
  if (!decrypt(key, bytes.substr(0, sealed_head), bytes.substr(sealed_head), json))
    throw Error("a sealed value cannot be opened, because it has been changed since it was sealed");
  json.erase(json.find_last_not_of(' ') + 1);
  return json;
}

}  // namespace millrace::detail::keyring
