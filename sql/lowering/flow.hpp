#pragma once

#include <string>

#include <millrace/engine/graph/graph.hpp>
#include <millrace/sql/aggregates/aggregate_function.hpp>

namespace millrace::detail::sql {

/// A relation on its way into the graph: an edge, and the filter and the projection that are still to be applied to the
/// edge's rows. They wait so that the next operator that needs other rows can do all of them in one step.
struct Flow {
  /// Returns an expression over the relation's columns as one over the edge's cells.
  [[nodiscard]] Expr value(const Expr& expression) const { return substitute(expression, columns); }
  [[nodiscard]] Exprs values(const Exprs& expressions) const;
  /// Returns the weight, which is 1 if rows are only added.
  [[nodiscard]] Expr weight_or_one() const { return weight ? weight : integer_constant(1); }

  /// Adds the needed columns to the `cells` that an operator will be given. Returns the columns as expressions over its
  /// results, which have those cells from `offset` on. `side` goes before their texts. The cells are sorted, so that
  /// the order of a query's columns does not affect a store.
  [[nodiscard]] Exprs carry(const ColumnSet& needed, Exprs& cells, std::size_t offset = 0,
                            const std::string& side = {}) const;

  /// Returns an expression for a cell that the next operator adds. Its text differs from those of all earlier cells.
  [[nodiscard]] Expr new_cell(std::size_t index, const DataType& type, const std::string& text) const;

  /// Does the same for calls over the relation's columns, whose results are in the order of `sorted_calls`.
  [[nodiscard]] Exprs new_cells(std::size_t first, const std::vector<AggregateCall>& calls) const;

  /// Returns the texts of all the conditions that apply to the origin's records, sorted.
  [[nodiscard]] std::vector<std::string> conditions() const;

  /// Describes rows of these keys and cells that are made from the flow.
  [[nodiscard]] std::string describe(const Exprs& keys, const Exprs& cells) const;

  Edge edge;
  /// An expression over the edge's cells for each of the relation's columns. One that is not needed may be a null.
  Exprs columns;
  Expr condition;
  /// It is null if rows are only added.
  Expr weight;
  /// Says which records the edge's are made from. Equal texts mean equal records.
  std::string origin;
  /// The conditions that have been applied since that origin.
  std::vector<std::string> met_conditions;
  /// The store from which the origin's records come, if they come straight from one.
  std::string store;
  /// How many operators have added cells so far.
  int depth = 0;
};

/// A row is taken back by computing it again, and that must give the same cells. So this throws `SetupError` if one of
/// the expressions is volatile. They may be null.
void require_repeatable(const Exprs& expressions);

/// Returns the expression for a weight in this cell.
[[nodiscard]] inline Expr weight_at(std::size_t cell) { return column_at(cell, TypeId::int64, "WEIGHT()"); }

}  // namespace millrace::detail::sql
