#include <millrace/connectors/keyring/cipher.hpp>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <memory>

#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail::keyring {
namespace {

using CipherContext = std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)>;

const unsigned char* octets(const char* bytes) { return reinterpret_cast<const unsigned char*>(bytes); }
unsigned char* octets(char* bytes) { return reinterpret_cast<unsigned char*>(bytes); }

void require_openssl(bool succeeded) {
  if (succeeded) return;
  std::array<char, 256> cause{};
  ERR_error_string_n(ERR_get_error(), cause.data(), cause.size());
  throw SystemFault(fmt::format("OpenSSL has failed: {}", cause.data()));
}

// Runs the cipher over `input`, and returns the context, which has yet to make or check the tag. Freeing the context
// overwrites its copy of the key.
CipherContext run_cipher(bool encrypts, const SecretKey& key, const char* nonce, std::string_view associated,
                         std::string_view input, char* output) {
  static const std::unique_ptr<EVP_CIPHER, decltype(&EVP_CIPHER_free)> cipher(
      EVP_CIPHER_fetch(nullptr, "AES-256-GCM", nullptr), EVP_CIPHER_free);
  CipherContext context(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  require_openssl(cipher && context &&
                  EVP_CipherInit_ex2(context.get(), cipher.get(), octets(key.bytes.data()), octets(nonce),
                                     encrypts ? 1 : 0, nullptr) == 1);
  const auto update = [&](std::span<const char> from, char* to) {
    int written = 0;
    require_openssl(
        EVP_CipherUpdate(context.get(), octets(to), &written, octets(from.data()), static_cast<int>(from.size())) == 1);
  };
  update(associated, nullptr);
  update(input, output);
  return context;
}

bool finish_cipher(const CipherContext& context) {
  std::array<unsigned char, EVP_MAX_BLOCK_LENGTH> unused{};
  int written = 0;
  return EVP_CipherFinal_ex(context.get(), unused.data(), &written) == 1;
}

}  // namespace

void wipe(std::span<char> bytes) { OPENSSL_cleanse(bytes.data(), bytes.size()); }

void fill_with_random(std::span<char> bytes) {
  require_openssl(RAND_bytes(octets(bytes.data()), static_cast<int>(bytes.size())) == 1);
}

Digest sha256(std::string_view bytes) {
  static const std::unique_ptr<EVP_MD, decltype(&EVP_MD_free)> hash(EVP_MD_fetch(nullptr, "SHA256", nullptr),
                                                                    EVP_MD_free);
  Digest digest{};
  require_openssl(hash &&
                  EVP_Digest(bytes.data(), bytes.size(), octets(digest.data()), nullptr, hash.get(), nullptr) == 1);
  return digest;
}

SecretKey read_master_key(const std::string& path) {
  Secret<256> text;
  std::ifstream file(path, std::ios::binary);
  const auto size = static_cast<std::size_t>(file.read(text.bytes.data(), std::ssize(text.bytes)).gcount());
  if (!file.is_open() && path.size() >= 32 &&
      path.find_first_not_of("0123456789abcdefABCDEF \r\n") == std::string::npos)
    throw SetupError("--master-key-file needs the name of a file, and was given what looks like the key itself");
  if (!file.is_open() || file.bad())
    throw SetupError(fmt::format("cannot read the master key from {}: {}", path, std::strerror(errno)));
  const std::string_view digits = trimmed({text.bytes.data(), size});
  SecretKey key;
  bool is_valid = digits.size() == 2 * key.bytes.size();
  for (std::size_t index = 0; is_valid && index < key.bytes.size(); ++index) {
    const int high = OPENSSL_hexchar2int(digits[2 * index]);
    const int low = OPENSSL_hexchar2int(digits[2 * index + 1]);
    is_valid = high >= 0 && low >= 0;
    key.bytes[index] = static_cast<char>(16 * high + low);
  }
  if (!is_valid) {
    throw SetupError(
        fmt::format("{} is not a master key, which is 64 hexadecimal digits, as 'openssl rand -hex 32' prints", path));
  }
  return key;
}

std::string encrypt(const SecretKey& key, std::string_view associated, std::string_view plain) {
  std::string encrypted(plain.size() + cipher_overhead, '\0');
  fill_with_random({encrypted.data(), nonce_bytes});
  const CipherContext context = run_cipher(true, key, encrypted.data(), associated, plain, &encrypted[nonce_bytes]);
  require_openssl(finish_cipher(context) && EVP_CIPHER_CTX_ctrl(context.get(), EVP_CTRL_AEAD_GET_TAG, tag_bytes,
                                                                &encrypted[nonce_bytes + plain.size()]) == 1);
  return encrypted;
}

bool decrypt(const SecretKey& key, std::string_view associated, std::string_view encrypted, std::span<char> plain) {
  if (encrypted.size() != plain.size() + cipher_overhead) return false;
  const CipherContext context =
      run_cipher(false, key, &encrypted.front(), associated, encrypted.substr(nonce_bytes, plain.size()), plain.data());
  std::array<char, tag_bytes> tag{};
  encrypted.copy(tag.data(), tag_bytes, nonce_bytes + plain.size());
  require_openssl(EVP_CIPHER_CTX_ctrl(context.get(), EVP_CTRL_AEAD_SET_TAG, tag_bytes, tag.data()) == 1);
  return finish_cipher(context);
}

}  // namespace millrace::detail::keyring
