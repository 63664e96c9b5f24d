#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include <millrace/engine/io/group.hpp>
#include <millrace/engine/metrics/report.hpp>
#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail {

/// One answer to "why is nothing coming out?".
struct Finding {
  BOOST_HANA_DEFINE_STRUCT(Finding,
                           // "problem", "notice" or "fine".
                           (std::string, level), (std::string, text),
                           // What the user should set or do. It may be empty.
                           (std::string, advice),
                           // The partition that holds its topic's watermark back, if the finding is about one.
                           (std::optional<std::string>, topic), (std::optional<std::int32_t>, partition));
};

/// Returns the findings, the worst first. `report` is merged from all workers that have answered, and `tasks` are all
/// the tasks that the application should have.
[[nodiscard]] std::vector<Finding> diagnose(const Plan& plan, const Report& report, std::span<const TaskId> tasks,
                                            bool live);

}  // namespace millrace::detail
