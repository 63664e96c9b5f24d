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
                           // What to set or do. It may be empty.
                           (std::string, advice),
                           // Of the partition that holds its topic's watermark back.
                           (std::optional<std::string>, topic), (std::optional<std::int32_t>, partition));
};

/// From the report of all workers that have answered, the worst first. `tasks` are all that there should be.
[[nodiscard]] std::vector<Finding> diagnose(const Plan& plan, const Report& report, std::span<const TaskId> tasks,
                                            bool live);

}  // namespace millrace::detail
