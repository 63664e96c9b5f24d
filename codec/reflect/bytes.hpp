#pragma once

#include <compare>
#include <string>

namespace millrace {

/// Binary data, as opposed to text. As a key or a value, the bytes pass through unchanged. As a field in JSON, they are
/// written in base64.
struct Bytes {
  std::string data;

  friend auto operator<=>(const Bytes&, const Bytes&) = default;
};

}  // namespace millrace

template <>
struct std::hash<millrace::Bytes> {
  std::size_t operator()(const millrace::Bytes& bytes) const noexcept { return std::hash<std::string>{}(bytes.data); }
};
