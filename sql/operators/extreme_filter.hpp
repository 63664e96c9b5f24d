#pragma once

#include <millrace/engine/graph/graph.hpp>
#include <millrace/sql/expressions/expression.hpp>

namespace millrace::detail::sql {

/// Says that a row is of use only if its score is the highest, or the lowest, of its group.
struct ExtremeFilter {
  Expr score;
  bool wants_highest = true;
  /// A row that has a null here belongs to no group.
  Exprs group;
};

/// Drops the rows that fail the condition, which may be null, and most of those that an earlier row has beaten. It
/// stores nothing, so what follows must give the same results whichever beaten rows pass.
Edge add_extreme_filter(Graph& graph, Edge input, const Expr& condition, const ExtremeFilter& filter);

}  // namespace millrace::detail::sql
