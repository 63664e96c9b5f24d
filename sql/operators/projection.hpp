#pragma once

#include <millrace/sql/expressions/expression.hpp>
#include <millrace/sql/operators/rows.hpp>

namespace millrace::detail::sql {

/// Filters rows, and computes new keys and values from them.
struct Projection {
  enum class Keys {
    /// The records keep their keys.
    kept,
    /// Like `kept`, for a table's rows. A delete is passed on, and so is a delete for a row that is filtered out.
    of_table,
    /// The keys are those of groups, so a null is a value like any other.
    of_groups,
    /// A record whose key has a null has no key, and joins nothing.
    of_join,
  };

  /// It is null if all rows pass.
  Expr condition;
  Exprs values;
  Keys use = Keys::kept;
  Exprs keys;
};

KeyedRows add_projection(Graph& graph, Edge input, const Projection& projection);

/// Adds a node whose input has a collection in its last cell. It sends the other cells once for each element, followed
/// by the element's number from 1, and the element, or a map's key and value. With `keeps_empty`, a row without
/// elements is sent once, with nulls.
Edge add_unnest(Graph& graph, const KeyedRows& input, bool keeps_empty);

}  // namespace millrace::detail::sql
