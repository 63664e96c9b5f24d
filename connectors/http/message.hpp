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

/// Returns the value of the first field with this name, ignoring case. Returns an empty string if there is none.
[[nodiscard]] std::string_view field(const Fields& fields, std::string_view name);

struct Request {
  std::string method = "GET";
  /// The path and the query, percent-encoded.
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

/// A response whose body is `{"error":…}`. A 503 also gets a `Retry-After` field.
[[nodiscard]] Response failure(int status, std::string_view cause);

/// Percent-encodes every byte except letters, digits and `-._~`.
[[nodiscard]] std::string escaped(std::string_view text);

/// Decodes percent-encoding. Returns nothing if a `%` is not followed by two hexadecimal digits.
[[nodiscard]] std::optional<std::string> unescaped(std::string_view text);

}  // namespace millrace::detail::http
