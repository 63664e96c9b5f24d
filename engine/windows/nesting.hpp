#pragma once

#include <millrace/engine/plan.hpp>

namespace millrace::detail {

/// Warns of each aggregate whose windows begin in the middle of the shorter tumbling ones that feed it, as days in
/// India do in UTC's hours.
void warn_of_straddling_windows(const Plan& plan);

}  // namespace millrace::detail
