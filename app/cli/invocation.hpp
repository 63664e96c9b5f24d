#pragma once

#include <span>
#include <string>
#include <string_view>

namespace millrace::detail {

/// Returns a command line that is quoted for a shell, so that an error message can suggest a command to copy. Values of
/// `-X` settings that may be secret are replaced by `...`, for the reader to fill in.
[[nodiscard]] std::string show_invocation(std::string_view program, std::span<const std::string> words);

}  // namespace millrace::detail
