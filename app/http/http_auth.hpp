#pragma once

#include <optional>
#include <string>

#include <millrace/connectors/http/message.hpp>

namespace millrace::detail {

/// Decides whose requests are answered.
class HttpAuth {
 public:
  /// For a server at a resolved address. `own_name` is a further host that requests may name on loopback. Throws
  /// `SetupError` if it would be open to a network without a token.
  HttpAuth(const http::Address& address, std::string own_name, std::string token);

  /// Each gives the refusal, if any.
  [[nodiscard]] std::optional<http::Response> check_host(const http::Request& request) const;
  [[nodiscard]] std::optional<http::Response> check_token(const http::Request& request) const;

 private:
  bool on_loopback_;
  std::string own_name_;
  std::string token_;
};

}  // namespace millrace::detail
