#pragma once

#include <cmath>
#include <limits>
#include <optional>
#include <string_view>

/// JSON has no numbers for NaN and the infinities. They are written as strings, with the spellings of Protobuf's JSON
/// mapping.
namespace millrace::detail {

/// `value` must not be finite.
[[nodiscard]] inline std::string_view name_of_non_finite(double value) {
  if (std::isnan(value)) return "NaN";
  return value > 0 ? "Infinity" : "-Infinity";
}

[[nodiscard]] inline std::optional<double> non_finite_named(std::string_view name) {
  if (name == "NaN") return std::numeric_limits<double>::quiet_NaN();
  if (name == "Infinity") return std::numeric_limits<double>::infinity();
  if (name == "-Infinity") return -std::numeric_limits<double>::infinity();
  return std::nullopt;
}

}  // namespace millrace::detail
