#pragma once

#include <optional>
#include <string>

#include <millrace/connectors/http/message.hpp>

namespace millrace::detail {

/// Decides whose requests are answered.
class HttpAuth {
 public:
  /// `address` is the resolved address of the server. On loopback, requests may also name `own_name` as their host.
  /// Throws `SetupError` if the server would be open to a network without a token.
  HttpAuth(const http::Address& address, std::string own_name, std::string token);

  /// Each returns the response that refuses the request, or nothing if the request may go on.
  [[nodiscard]] std::optional<http::Response> check_host(const http::Request& request) const;
  [[nodiscard]] std::optional<http::Response> check_token(const http::Request& request) const;

 private:
  bool on_loopback_;
  std::string own_name_;
  std::string token_;
};

}  // namespace millrace::detail
