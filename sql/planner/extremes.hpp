#pragma once

#include <optional>

#include <millrace/sql/operators/extreme_filter.hpp>
#include <millrace/sql/planner/relation.hpp>

namespace millrace::detail::sql {

/// SQL finds each window's best rows by joining all rows with the window's MAX or MIN of those same rows. If a join
/// does that with this side, returns a filter over the side's columns, so that the join need not store the other rows.
[[nodiscard]] std::optional<ExtremeFilter> find_extreme_filter(const Relation& join, std::size_t side);

}  // namespace millrace::detail::sql
