#pragma once

#include <string>

namespace boost::asio::ssl {
class context;  // NOLINT(readability-identifier-naming): the name is Asio's
}

namespace millrace::detail::http {

/// The PEM files with which a server proves who it is.
struct Credentials {
  /// The server's certificate, followed by those of any intermediate authorities.
  std::string certificate_file;
  /// The certificate's private key, without a passphrase.
  std::string key_file;
};

/// Sets a server's context up for TLS 1.2 or later. Throws `SetupError` if a file cannot be read or has the wrong
/// contents, or if the key is not the certificate's.
void load_credentials(boost::asio::ssl::context& context, const Credentials& credentials);

/// Throws `SetupError` unless the file can be read, and has certificates in PEM.
void check_authorities(const std::string& file);

}  // namespace millrace::detail::http
