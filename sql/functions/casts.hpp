#pragma once

#include <millrace/sql/expressions/expression.hpp>
#include <millrace/sql/types/calendar.hpp>

namespace millrace::detail::sql {

enum class OnFailure { error, null };

/// Returns the expression itself if it has that type. Throws `TypeError` if no value of its type can be cast.
[[nodiscard]] Expr cast(const Expr& expression, const DataType& to, Zone zone, OnFailure on_failure = OnFailure::error);

/// Returns whether a column of type `to` takes values of type `from` without a CAST.
[[nodiscard]] bool is_assignable(const DataType& from, const DataType& to);

}  // namespace millrace::detail::sql
