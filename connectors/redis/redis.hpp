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
};

/// A read model for `into` that stores each row as a string of JSON.
[[nodiscard]] AnyReadModel redis_keys(const RedisOptions& options);

}  // namespace millrace
