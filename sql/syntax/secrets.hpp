#pragma once

#include <string>
#include <string_view>

namespace millrace::detail::sql {

/// Returns the script with a star for each byte of its passwords and API keys, whether they are options or in URLs. The
/// script need not be valid, so an option counts even if its name is misspelt or its punctuation is wrong.
[[nodiscard]] std::string without_secrets(std::string_view script);

}  // namespace millrace::detail::sql
