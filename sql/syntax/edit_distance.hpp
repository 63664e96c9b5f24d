#pragma once

#include <string_view>

namespace millrace::detail::sql {

/// Counts the letters that must be added, removed or changed.
[[nodiscard]] std::size_t edit_distance(std::string_view one, std::string_view other);

}  // namespace millrace::detail::sql
