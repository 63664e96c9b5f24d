#pragma once

#include <array>
#include <optional>
#include <vector>

#include "chaos/payments.hpp"
#include "chaos/verdict.hpp"

namespace chaos {

constexpr std::array output_topics{"accounts",       "late",       "ledgers", "shops",          "visits",
                                   "late-visits",    "chains",     "rollups", "sql-best-shops", "sql-large-pairs",
                                   "added-accounts", "added-shops"};

/// Returns everything that program.cpp must write for this input. The model follows the rules in the manual, and uses
/// no code of the library.
///
/// `upgraded_at` is the event time from which only the upgraded version has run. The aggregates that the upgrade adds
/// must be exact for windows that start after that time. If `upgraded_at` is empty, they must write nothing.
std::vector<Expected> model(const std::vector<Payment>& payments, std::optional<std::int64_t> upgraded_at);

}  // namespace chaos
