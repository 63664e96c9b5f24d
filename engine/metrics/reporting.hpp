#pragma once

#include <millrace/engine/metrics/report.hpp>
#include <millrace/engine/runtime/assignment.hpp>

namespace millrace::detail {

/// All of a report but whether the worker is running. The environment must have an observer.
[[nodiscard]] Report make_report(const Environment& environment, Assignments& assignments, const Counters& counters,
                                 const CacheBudget& cache);

}  // namespace millrace::detail
