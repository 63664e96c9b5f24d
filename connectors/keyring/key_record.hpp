#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <millrace/connectors/keyring/cipher.hpp>

namespace millrace::detail::keyring {

/// A random number that names one key. It says nothing about the key's subject.
using KeyId = std::array<char, 16>;

/// What the keyring knows about one key id.
struct KeyRecord {
  /// If it is true, the other members are all zeros.
  bool is_destroyed = true;
  /// The SHA-256 of the subject's id.
  Digest subject{};
  SecretKey key;
};

/// Returns the record as it is stored, which is encrypted with the master key.
[[nodiscard]] std::string wrap(const SecretKey& master, const KeyId& id, const KeyRecord& record);

/// Returns nothing unless `wrap` has made the bytes, with this master key and this id.
[[nodiscard]] std::optional<KeyRecord> unwrap(const SecretKey& master, const KeyId& id, std::string_view stored);

/// Whether the bytes start with a version that this release does not know.
[[nodiscard]] bool has_unknown_version(std::string_view stored);

}  // namespace millrace::detail::keyring
