#pragma once

#include <string>

namespace millrace {

/// The settings for connecting to a Schema Registry. The files that they name are read again for each request.
struct RegistryOptions {
  /// The registry's URL. Several URLs, separated by commas, are tried in turn.
  std::string url;
  /// The user, and the file with the password, for basic authentication.
  std::string user;
  std::string password_file;
  /// The file with a bearer token.
  std::string token_file;
  /// PEM files for TLS: the certificate authorities to trust in place of the usual ones, and the client's certificate
  /// with its key.
  std::string ca_file;
  std::string certificate_file;
  /// If true, output schemas are never registered, and must already be in the registry.
  bool no_register = false;
};

}  // namespace millrace
