#pragma once

#include <string>

#include <boost/asio/awaitable.hpp>

namespace http {

struct Request {
  /// `HOST:PORT`.
  std::string server;
  std::string target;
  /// A request with a body is a POST of JSON. A request without a body is a GET.
  std::string body;
  std::string idempotency_key;
  std::string traceparent;
};

/// Returns the body of a 2xx response. Throws `PermanentFailure` if the status says that the request itself is wrong.
boost::asio::awaitable<std::string> send(Request request);

/// Percent-encodes any text so that it is one segment of a path.
std::string segment(std::string_view text);

}  // namespace http
