#pragma once

#include <memory>
#include <string>
#include <vector>

#include <millrace/connectors/redis/redis.hpp>

namespace millrace::detail::redis {

/// A blocking client, which connects at its first call and again after a failure.
class Client {
 public:
  /// Throws `SetupError`.
  explicit Client(RedisOptions options);
  ~Client();

  /// Returns the reply's strings and numbers, in order. Throws `Error` if the call fails or takes over ten seconds.
  std::vector<std::string> call(std::string_view command, const std::vector<std::string>& arguments);

 private:
  struct Link;

  RedisOptions options_;
  std::unique_ptr<Link> link_;
};

}  // namespace millrace::detail::redis
