#pragma once

#include <millrace/engine/operators/joins/join.hpp>
#include <millrace/sql/expressions/expression.hpp>
#include <millrace/sql/operators/row_state.hpp>

/// SQL's joins. Each result has the left cells and then the right ones.
namespace millrace::detail::sql {

struct RowJoin {
  StateOptions state;
  /// Both have keys of the same types.
  KeyedRows left;
  KeyedRows right;
  JoinKind kind = JoinKind::inner;
  /// What a pair must meet besides equal keys. It reads a result, and may be null.
  Expr condition;
};

/// Joins rows whose times are within the bounds. Late rows must have been filtered out.
Edge add_interval_join(Graph& graph, const RowJoin& join, JoinBounds bounds);

/// Joins each left row with the right row of its key as it was at the left row's time. The right input is a table.
Edge add_temporal_join(Graph& graph, const RowJoin& join);

/// An inner join of rows that are only ever added, whatever their times, and whose state has no time to live.
Edge add_unbounded_join(Graph& graph, const RowJoin& join);

/// Joins changes, whatever their times. In a result, the right row's weight is replaced by the result's.
Edge add_regular_join(Graph& graph, const RowJoin& join);

}  // namespace millrace::detail::sql
