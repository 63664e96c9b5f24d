#pragma once

#include <string>
#include <string_view>

namespace millrace::detail {

/// Raises the process's soft limit of open files to its hard limit.
void raise_open_file_limit();

/// If the error message `failure` says that file descriptors have run out, returns advice that names the limit and says
/// how to raise it. Otherwise returns an empty string.
[[nodiscard]] std::string open_file_advice(std::string_view failure);

}  // namespace millrace::detail
