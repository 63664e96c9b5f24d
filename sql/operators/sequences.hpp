#pragma once

#include <millrace/engine/operators/cep/pattern.hpp>
#include <millrace/engine/operators/over/over_frame.hpp>
#include <millrace/sql/aggregates/accumulators.hpp>
#include <millrace/sql/operators/row_state.hpp>

/// The operators that take each key's rows in the order of their times. Late rows must have been filtered out.
namespace millrace::detail::sql {

/// Each result has the row's cells, and then a cell for each call. The time to live counts in event time.
Edge add_over_aggregate(Graph& graph, const KeyedRows& input, const StateOptions& options, const OverFrame& frame,
                        const std::shared_ptr<const Accumulators>& accumulators);

/// Passes on only the first row of each key. The time to live counts in event time.
Edge add_first_rows(Graph& graph, const KeyedRows& input, const StateOptions& options);

/// A value that MATCH_RECOGNIZE takes from the rows of a match, such as `LAST(A.price, 1)` or `SUM(A.price)`.
struct MatchValue {
  enum class Kind { first, last, aggregate, match_time };

  Kind kind = Kind::last;
  /// The step whose rows it reads, or nothing for all rows.
  std::optional<std::size_t> step;
  std::size_t offset = 0;
  /// It reads this cell of a row.
  std::size_t cell = 0;
  std::shared_ptr<const AggregateFunction> function;
};

/// Expressions over some `MatchValue`s.
struct MatchExpressions {
  std::vector<MatchValue> values;
  Exprs expressions;
};

struct RowPattern {
  /// The steps have no conditions yet.
  PatternRules rules;
  /// Each step's condition, or no expression if it takes any row.
  std::vector<MatchExpressions> conditions;
  MatchExpressions measures;
};

/// The input's values are one cell, a ROW. Each result has the keys, and then the measures.
Edge add_row_pattern(Graph& graph, const KeyedRows& input, const std::string& name, const RowPattern& pattern);

}  // namespace millrace::detail::sql
