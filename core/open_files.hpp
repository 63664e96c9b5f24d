#pragma once

#include <string>
#include <string_view>

namespace millrace::detail {

/// Raises the process's soft limit of open files to its hard limit.
void raise_open_file_limit();

/// If `failure` says that the process has run out of file descriptors, a sentence that names the limit and says how to
/// raise it. Otherwise it is empty.
[[nodiscard]] std::string open_file_advice(std::string_view failure);

}  // namespace millrace::detail
