#pragma once

#include <string>
#include <utility>
#include <vector>

#include <millrace/sql/binder/term_binder.hpp>

namespace millrace::detail::sql {

/// A relation, and the names of its columns.
struct Bound {
  RelationPointer relation;
  Scope scope;
};

/// Turns queries into relations. The members throw `SetupError`.
class QueryBinder {
 public:
  explicit QueryBinder(Catalog& catalog) : catalog_(catalog) {}

  [[nodiscard]] Output output(const Query& query);
  /// Binds a query whose rows have no order. `names` may rename its columns.
  [[nodiscard]] RelationPointer relation(const Query& query, const std::vector<Name>& names = {});

 private:
  // query_binder.cpp
  Output bind_select(const Select& select, const std::vector<SortTerm>& order);
  Bound bind_where(Bound from, const Term& where);
  RelationPointer bind_union(const Query& query);

  // bind_from.cpp
  Bound bind_table(const TableTerm& table, const std::string& time_name = {});
  Bound bind_join(Position at, const from::Join& join);
  Bound bind_unnest(Position at, Bound left, const from::Join& join);
  Bound bind_windows(Position at, const from::Windows& windows);

  Catalog& catalog_;
  /// The queries of the enclosing WITH clauses, innermost last.
  std::vector<std::pair<std::string, RelationPointer>> named_;
};

/// Returns the first columns of a relation, under these names.
[[nodiscard]] RelationPointer first_columns(Position at, const RelationPointer& input,
                                            const std::vector<std::string>& names);

/// Returns the names, once it has checked that there are `count` of them.
[[nodiscard]] std::vector<std::string> column_aliases(const std::vector<Name>& names, std::size_t count);

/// Adds the windows of TUMBLE, HOP, CUMULATE or SESSION to the input. Their columns are added to its scope.
[[nodiscard]] Bound add_windows_to(Bound input, Position at, const from::Windows& windows, const Catalog& catalog);

[[nodiscard]] Bound bind_match(Position at, const from::Match& match, const Bound& input, const Catalog& catalog);

}  // namespace millrace::detail::sql
