#pragma once

#include <exception>

namespace millrace::detail {

/// Returns true if the machine, the cluster or stored data caused the error, and not the record that was being
/// processed. That is the case if memory, disk space or file descriptors have run out, and for `Unavailable` and
/// `SystemFault`.
///
/// Such an exception must stop the run, even if the user's code threw it. It never causes a bad record or a dead
/// letter.
[[nodiscard]] bool is_system_fault(const std::exception& error);

}  // namespace millrace::detail
