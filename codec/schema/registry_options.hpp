#pragma once

#include <string>

namespace millrace {

/// How to reach a Schema Registry. Files are read again for each request.
struct RegistryOptions {
  /// Several, with commas between them, are tried in turn.
  std::string url;
  /// For basic authentication.
  std::string user;
  std::string password_file;
  /// For a bearer token.
  std::string token_file;
  /// For TLS, in PEM: the authorities to trust in place of the usual ones, and the client's certificate with its key.
  std::string ca_file;
  std::string certificate_file;
  /// Output schemas must be there already, and are not registered.
  bool no_register = false;
};

}  // namespace millrace
