#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

/// The cryptography of the keyring, all of which is OpenSSL's. A failure of OpenSSL is thrown as `SystemFault`.
namespace millrace::detail::keyring {

/// Bytes that are overwritten when they are destroyed, so that freed memory holds no key.
template <std::size_t Size>
struct Secret {
  Secret() = default;
  Secret(const Secret&) = default;
  Secret& operator=(const Secret&) = default;
  ~Secret();

  std::array<char, Size> bytes{};
};

void wipe(std::span<char> bytes);

template <std::size_t Size>
Secret<Size>::~Secret() {
  wipe(bytes);
}

template <std::size_t Size>
[[nodiscard]] std::string_view view_of(const std::array<char, Size>& bytes) {
  return {bytes.data(), Size};
}

using SecretKey = Secret<32>;
using Digest = std::array<char, 32>;

inline constexpr std::size_t nonce_bytes = 12;
inline constexpr std::size_t tag_bytes = 16;
/// How much longer the result of `encrypt` is than its plain text.
inline constexpr std::size_t cipher_overhead = nonce_bytes + tag_bytes;

void fill_with_random(std::span<char> bytes);

[[nodiscard]] Digest sha256(std::string_view bytes);

/// Reads a key from a file that holds 64 hexadecimal digits. Throws `SetupError`.
[[nodiscard]] SecretKey read_master_key(const std::string& path);

/// Encrypts with AES-256-GCM, and returns a random nonce, the cipher text and the tag. The tag also covers
/// `associated`.
[[nodiscard]] std::string encrypt(const SecretKey& key, std::string_view associated, std::string_view plain);

/// Does the reverse of `encrypt`. Returns false if the tag is wrong, or if the plain text is not as long as `plain`.
[[nodiscard]] bool decrypt(const SecretKey& key, std::string_view associated, std::string_view encrypted,
                           std::span<char> plain);

}  // namespace millrace::detail::keyring
