#pragma once

#include <map>
#include <set>

#include <millrace/sql/planner/relation.hpp>

namespace millrace::detail::sql {

/// For each table, the values that a query uses whole. `SELECT o` uses all of `o`, and `SELECT o.n` only that field.
using WholeUses = std::map<const Table*, std::set<FieldPath>>;

/// Traces all of the relation's columns, conditions and keys back to the tables.
[[nodiscard]] WholeUses whole_uses_of(const Relation& relation);
/// Traces the elements that an UNNEST reads back to the tables, as if they had not been spread over columns.
[[nodiscard]] WholeUses whole_uses_of_elements(const Relation& unnest);

}  // namespace millrace::detail::sql
