#pragma once

#include <functional>
#include <string>

#include <millrace/engine/graph/graph.hpp>

namespace millrace::detail {

/// Answers a stream of questions from the versions that a table's rows have had.
struct HistoryJoin {
  std::string name;
  Duration retention;
  const ObjectType& keys;
  const ObjectType& lookups;
  const ObjectType& rows;
  std::function<Time(const Record& lookup)> time_of;
  /// Sends the answer. The row is null if there was none, or if the time is not `retained`.
  std::function<void(const Outlet&, const Record& lookup, bool retained, const void* row)> answer;
};

/// Throws `SetupError`.
Edge add_history_join(Graph& graph, Edge lookups, Edge table, const HistoryJoin& join);

}  // namespace millrace::detail
