#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

#include <millrace/codec/reflect/descriptor.hpp>
#include <millrace/codec/text/text.hpp>

/// How the names in JSON and in a CSV header find the members of a struct. A field's exact name comes first, and is
/// never taken for another field.
namespace millrace::detail {

/// Whether a field takes this name when its exact one is absent: its own or an alias, but for case and surrounding
/// blanks.
[[nodiscard]] inline bool answers_to(const Field& field, std::string_view name) {
  name = trimmed(name);
  // The sizes tell most names apart, without a call.
  const auto matches = [name](std::string_view own) {
    return trimmed(own).size() == name.size() && loosely_equal(own, name);
  };
  return matches(field.name) || std::ranges::any_of(field.aliases, matches);
}

/// For a message: `"id", "title"`.
[[nodiscard]] inline std::string listed_fields(std::span<const Field> fields) {
  std::string text;
  for (const Field& field : fields) text += (text.empty() ? "" : ", ") + excerpt(field.name);
  return text;
}

}  // namespace millrace::detail
