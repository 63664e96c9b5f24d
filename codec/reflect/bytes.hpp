#pragma once

#include <compare>
#include <string>

namespace millrace {

/// Bytes that are not text. As a key or a value they pass through untouched; as a field in JSON they are base64.
struct Bytes {
  std::string data;

  friend auto operator<=>(const Bytes&, const Bytes&) = default;
};

}  // namespace millrace

template <>
struct std::hash<millrace::Bytes> {
  std::size_t operator()(const millrace::Bytes& bytes) const noexcept { return std::hash<std::string>{}(bytes.data); }
};
