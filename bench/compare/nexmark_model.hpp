#pragma once

#include <string_view>

#include "nexmark_events.hpp"
#include "results.hpp"

namespace compare::nexmark {

/// A query's final results, worked out in the plainest way.
Results model(std::string_view query, const Events& events);

/// The result of q1 for one bid.
std::string converted(const Bid& bid);

}  // namespace compare::nexmark
