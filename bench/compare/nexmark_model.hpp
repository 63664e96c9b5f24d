#pragma once

#include <string_view>

#include "nexmark_events.hpp"
#include "results.hpp"

namespace compare::nexmark {

/// Computes a query's final results in the simplest possible way.
Results model(std::string_view query, const Events& events);

/// Does the same for a query in bench/sql/.
Results sql_model(std::string_view query, const Events& events);

/// The result of q1 for one bid.
std::string converted(const Bid& bid);

}  // namespace compare::nexmark
