#include <millrace/connectors/http/tls.hpp>

#include <cerrno>
#include <cstring>
#include <fstream>

#include <boost/asio/ssl/context.hpp>
#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <millrace/core/error.hpp>

namespace millrace::detail::http {
namespace {

// Calls one of OpenSSL's functions that load a file. The file is tried first, because OpenSSL would not say why it
// cannot read the file.
template <class Load>
void load_pem(const std::string& path, std::string_view contents, const Load& load) {
  std::ifstream file(path);
  file.peek();
  if (!file.is_open() || file.bad()) throw SetupError(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  ERR_clear_error();
  const bool loaded = load(path.c_str()) == 1;
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  if (!loaded)
    throw SetupError(fmt::format("{} must hold {}; OpenSSL says: {}", path, contents, reason ? reason : "invalid"));
}

}  // namespace

void load_credentials(boost::asio::ssl::context& context, const Credentials& credentials) {
  SSL_CTX* native = context.native_handle();
  SSL_CTX_set_min_proto_version(native, TLS1_2_VERSION);
  // OpenSSL would otherwise ask on the terminal for the passphrase of an encrypted key.
  SSL_CTX_set_default_passwd_cb(native, [](char*, int, int, void*) { return -1; });
  // In this order, a key that does not fit the certificate is noticed only by the last check, whatever its algorithm.
  load_pem(credentials.key_file, "a private key in PEM, without a passphrase",
           [&](const char* path) { return SSL_CTX_use_PrivateKey_file(native, path, SSL_FILETYPE_PEM); });
  load_pem(credentials.certificate_file, "a certificate in PEM",
           [&](const char* path) { return SSL_CTX_use_certificate_chain_file(native, path); });
  const bool fits = SSL_CTX_check_private_key(native) == 1;
  ERR_clear_error();
  if (!fits) {
    throw SetupError(fmt::format("the key in {} does not belong to the first certificate in {}", credentials.key_file,
                                 credentials.certificate_file));
  }
}

void check_authorities(const std::string& file) {
  boost::asio::ssl::context context(boost::asio::ssl::context::tls_client);
  load_pem(file, "the certificates of authorities in PEM",
           [&](const char* path) { return SSL_CTX_load_verify_file(context.native_handle(), path); });
}

}  // namespace millrace::detail::http
