#pragma once

#include <string>

#include <millrace/engine/operators/read_models/destination.hpp>

// Link millrace::redis.
namespace millrace {

struct RedisOptions {
  /// `HOST:PORT` of one server, not of a cluster.
  std::string address;
  /// A row is the key `PREFIX:KEY`, and the versions are the hash `PREFIX#versions`.
  std::string prefix;
  std::string user = "default";
  std::string password;
  int database = 0;
  /// Whether to connect with TLS. The server's certificate must then be valid for the host in `address`.
  bool tls = false;
  /// PEM files for TLS: the certificate authorities to trust in place of the usual ones, and the client's certificate
  /// with its key. They are read for each new connection.
  std::string ca_file;
  std::string certificate_file;
};

/// A read model for `into` that stores each row as a string of JSON.
[[nodiscard]] AnyReadModel redis_keys(const RedisOptions& options);

}  // namespace millrace
