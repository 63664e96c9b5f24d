#pragma once

#include <span>
#include <string_view>

#include "orders.hpp"

namespace compare {

/// Returns the expected results of the job `top`, `trailing`, `trailing-sql` or `pattern`. The orders are in the order
/// in which they were written, and span less than 30 days.
Results analytics_model(std::string_view job, std::span<const PlacedOrder> orders);

}  // namespace compare
