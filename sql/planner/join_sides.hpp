#pragma once

#include <algorithm>

#include <millrace/sql/planner/relation.hpp>

namespace millrace::detail::sql {

/// Tells apart the two sides of a join, whose expressions read the left columns and then the right ones.
class JoinSideColumns {
 public:
  JoinSideColumns(const Relation& left, const Relation& right)
      : left_width_(left.columns.size()), own_(left.column_values()) {
    std::ranges::move(right.column_values(), std::back_inserter(own_));
  }

  /// Returns the side whose columns the expression reads, if it reads one side and only that.
  [[nodiscard]] std::optional<std::size_t> side_of(const Expr& expression) const {
    ColumnSet read(own_.size());
    add_columns(expression, read);
    const auto middle = read.begin() + static_cast<std::ptrdiff_t>(left_width_);
    const bool reads_left = std::find(read.begin(), middle, true) != middle;
    const bool reads_right = std::find(middle, read.end(), true) != read.end();
    return reads_left == reads_right ? std::nullopt : std::optional<std::size_t>(reads_left ? 0 : 1);
  }

  /// Returns the expression over the columns of its own side.
  [[nodiscard]] Expr on_its_side(const Expr& expression) const { return substitute(expression, own_); }

  /// If a comparison has one side's columns in each argument, returns the arguments, with the left side's first.
  [[nodiscard]] std::optional<std::array<Expr, 2>> across(const Expression& comparison) const {
    if (comparison.arguments.size() != 2) return std::nullopt;
    const std::optional<std::size_t> first = side_of(comparison.arguments[0]);
    if (!first || side_of(comparison.arguments[1]) != 1 - *first) return std::nullopt;
    return std::array{on_its_side(comparison.arguments[*first]), on_its_side(comparison.arguments[1 - *first])};
  }

 private:
  std::size_t left_width_;
  Exprs own_;
};

/// A value plus a constant number of microseconds.
struct ShiftedColumn {
  Expr value;
  Int128 shift = 0;
};

/// Takes apart an expression that adds or subtracts constant intervals.
[[nodiscard]] inline ShiftedColumn without_intervals(const Expr& value) {
  if (value->name != "+" && value->name != "-") return {value};
  const Expression& by = *value->arguments[1];
  if (!by.is_constant() || by.value.is_null || by.type.id != TypeId::day_interval) return {value};
  ShiftedColumn rest = without_intervals(value->arguments[0]);
  rest.shift += value->name == "+" ? by.value.integer : -by.value.integer;
  return rest;
}

/// Whether a join gives the rows of a side that find no partner.
[[nodiscard]] inline bool keeps_side(JoinType type, std::size_t side) {
  return type == JoinType::full || type == (side == 0 ? JoinType::left : JoinType::right);
}

}  // namespace millrace::detail::sql
