#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

#include <millrace/codec/reflect/descriptor.hpp>
#include <millrace/codec/text/text.hpp>

/// Matches the names in JSON and in a CSV header to the members of a struct. An exact match comes first, and a name
/// that matches one field exactly is never used for another.
namespace millrace::detail {

/// Returns true if the field accepts `name` when its exact name is absent from the input. It accepts its own name and
/// its aliases, ignoring case and surrounding white space.
[[nodiscard]] inline bool accepts_name(const Field& field, std::string_view name) {
  name = trimmed(name);
  // Comparing the sizes rules out most names without a function call.
  const auto matches = [name](std::string_view own) {
    return trimmed(own).size() == name.size() && loosely_equal(own, name);
  };
  return matches(field.name) || std::ranges::any_of(field.aliases, matches);
}

/// Lists the names of the fields for a message: `"id", "title"`.
[[nodiscard]] inline std::string listed_fields(std::span<const Field> fields) {
  std::string text;
  for (const Field& field : fields) text += (text.empty() ? "" : ", ") + excerpt(field.name);
  return text;
}

}  // namespace millrace::detail
