#pragma once

#include <span>
#include <string>
#include <string_view>

namespace millrace::detail {

/// A command line as a shell would take it, for a message that builds another command from it. The values of `-X`
/// settings that may be secret are left for the reader to fill in.
[[nodiscard]] std::string show_invocation(std::string_view program, std::span<const std::string> words);

}  // namespace millrace::detail
