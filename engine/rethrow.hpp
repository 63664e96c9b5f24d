#pragma once

#include <string_view>

namespace millrace::detail {

/// Call from a `catch` block. Throws what was caught as an `Error` that starts by saying what it is about. A lost
/// transaction is about no record or store, and passes unchanged.
[[noreturn]] void rethrow_about(std::string_view subject);

}  // namespace millrace::detail
