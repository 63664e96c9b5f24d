#pragma once

#include <array>
#include <functional>
#include <string>

#include <millrace/engine/graph/graph.hpp>

namespace millrace::detail {

/// The first rows of each group of a table. Its input is the changes from `add_regrouping`, partitioned by group.
struct TableRanking {
  /// A row that enters or leaves a group. `row` is null if there is none.
  struct Member {
    /// Bytes that sort as the rows are to be ranked. No two rows have the same.
    std::string_view place;
    const void* row = nullptr;
  };

  std::string name;
  /// `top` or `bottom`.
  std::string kind;
  std::size_t count = 0;
  const Type* scores = nullptr;
  const ObjectType* changes = nullptr;
  /// A member is a struct whose first field is the row's key.
  const ObjectType* members = nullptr;
  /// The stored objects are pairs of `Bytes` and a list of members. `send` sends the list.
  StoredRows rows;
  std::type_index types = typeid(void);
  /// Returns the member that leaves the group, and the one that enters it.
  std::function<std::array<Member, 2>(const Record& change)> members_in;
};

/// Appends bytes that sort as the scores do, or else in reverse. A null `score` comes last in both cases.
void append_score(const Type& type, const void* score, bool highest_first, std::string& out);

/// Throws `SetupError` for 0, and for a negative number that has been converted.
void check_ranking_count(const std::string& name, std::size_t count);

/// Throws `SetupError`.
Edge add_table_ranking(Graph& graph, Edge input, const TableRanking& ranking);

}  // namespace millrace::detail
