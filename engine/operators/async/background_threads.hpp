#pragma once

#include <atomic>
#include <cstdint>

namespace millrace::detail {

/// How many threads of the process are calling another system, or are about to. A thread whose call never returns
/// cannot be joined, so `main` checks this before it lets static objects be destroyed.
inline std::atomic<std::int64_t> outgoing_threads = 0;

}  // namespace millrace::detail
