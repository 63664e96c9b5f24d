#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace millrace::detail::http {

struct Address {
  /// Reads `HOST:PORT` or `[IPV6]:PORT`. An empty host is `0.0.0.0`. Throws `SetupError`.
  [[nodiscard]] static Address parse(std::string_view text);
  /// Like `parse`, but returns nothing for bad text. If there is a `default_port`, the text may leave its port out.
  [[nodiscard]] static std::optional<Address> try_parse(std::string_view text,
                                                        std::optional<std::uint16_t> default_port = std::nullopt);

  [[nodiscard]] std::string text() const;

  std::string host;
  std::uint16_t port = 0;
};

using Fields = std::vector<std::pair<std::string, std::string>>;

/// The first of that name, whatever its case. Empty if there is none.
[[nodiscard]] std::string_view field(const Fields& fields, std::string_view name);

struct Request {
  std::string method = "GET";
  /// The path and the query, as they are sent.
  std::string target;
  Fields fields;
  std::string body;
};

struct Response {
  int status = 200;
  Fields fields;
  std::string body;
};

[[nodiscard]] Response json(std::string body);

/// `{"error":…}`. A 503 says when to try again.
[[nodiscard]] Response failure(int status, std::string_view cause);

/// Percent-encodes all but letters, digits and `-._~`.
[[nodiscard]] std::string escaped(std::string_view text);

/// Nothing if a `%` lacks its two digits.
[[nodiscard]] std::optional<std::string> unescaped(std::string_view text);

}  // namespace millrace::detail::http
