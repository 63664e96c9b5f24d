#pragma once

#include <array>
#include <optional>
#include <vector>

#include "chaos/payments.hpp"
#include "chaos/verdict.hpp"

namespace chaos {

constexpr std::array output_topics{"accounts",    "late",   "ledgers", "shops",          "visits",
                                   "late-visits", "chains", "rollups", "added-accounts", "added-shops"};

/// All that program.cpp must write for this input, from the rules in the manual and with no code of the library's.
///
/// `upgraded_at` is an event time: only the second edition has run since the input stood there. The added aggregates
/// must be exact for windows that start after it. Without it they must write nothing.
std::vector<Expected> model(const std::vector<Payment>& payments, std::optional<std::int64_t> upgraded_at);

}  // namespace chaos
