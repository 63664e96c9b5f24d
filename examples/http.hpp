#pragma once

#include <string>

#include <boost/asio/awaitable.hpp>

namespace http {

struct Request {
  /// `HOST:PORT`.
  std::string server;
  std::string target;
  /// With one it is a POST of JSON, and without a GET.
  std::string body;
  std::string idempotency_key;
  std::string traceparent;
};

/// Returns the body of a 2xx answer. Throws `PermanentFailure` for one that says that the request itself is wrong.
boost::asio::awaitable<std::string> send(Request request);

/// Text as one segment of a target, whatever it holds.
std::string segment(std::string_view text);

}  // namespace http
