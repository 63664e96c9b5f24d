#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <millrace/engine/metrics/report.hpp>
#include <millrace/engine/planner/plan.hpp>

// What the page must know about a program's outputs, in order to show their results.
namespace millrace::detail {

struct OutputView {
  BOOST_HANA_DEFINE_STRUCT(OutputView, (std::string, topic),
                           // The topic gets only late records, which are not results.
                           (bool, late),
                           // The time zone of the windows that the results come from, if they have one.
                           (std::optional<std::string>, zone));
};

/// Lists each output topic once. Topics that records choose for themselves are left out.
[[nodiscard]] std::vector<OutputView> list_outputs(const Plan& plan);

/// Returns the number of records that have been written to outputs, other than late records.
[[nodiscard]] std::uint64_t count_results(const Plan& plan, const Report& report);

/// Returns the name of the time zone of a store's windows, if they have one.
[[nodiscard]] std::optional<std::string> zone_of(const StoreDescription& store);

}  // namespace millrace::detail
