#pragma once

#include <functional>
#include <string>
#include <vector>

#include <millrace/engine/graph/graph.hpp>

// Each function here adds a join with the repartitions that it may need, returns its results, and throws `SetupError`.
namespace millrace::detail {

enum class JoinKind { inner, left, outer };

/// Two records of a stream join match if `left - before <= right <= left + after`.
struct JoinBounds {
  Duration before{};
  Duration after{};
};

struct Join {
  /// Sends the result for two values, of which one may be null.
  using Combine =
      std::function<void(const Outlet&, const RecordInfo&, const void* key, const void* left, const void* right)>;
  /// Appends the key of the right row that a left record refers to. Returns false if there is none.
  using Refer = std::function<bool(const Record&, std::string& key)>;

  /// Whether there is a result for a key of which these sides have a value.
  [[nodiscard]] bool yields(bool has_left, bool has_right) const {
    if (kind == JoinKind::outer) return has_left || has_right;
    return has_left && (has_right || kind == JoinKind::left);
  }

  /// The sides on which a record may lack its key, and then joins nothing. On a side that is not kept, such a record
  /// would vanish, so it is a bad record there unless the type of the keys says that they may be absent.
  [[nodiscard]] std::vector<int> keyless_sides() const;

  /// `left stream join`, for a `what` of `stream`.
  [[nodiscard]] std::string label(std::string_view what) const;
  /// The store of a join that keeps values of both sides.
  [[nodiscard]] StoreDescription store(std::string_view what) const;
  /// Adds the repartition before one side, 0 or 1, for the plan to keep if it is needed.
  Edge partition(Graph& graph, Edge input, int side) const;

  std::string name;
  JoinKind kind = JoinKind::inner;
  const ObjectType& keys;
  const ObjectType& left;
  const ObjectType& right_keys;
  const ObjectType& right;
  Combine combine;
  /// Without it, equal keys join.
  Refer refer;
};

/// Its inputs must hold no late record.
Edge add_stream_join(Graph& graph, Edge left, Edge right, const Join& join, JoinBounds bounds);

enum class Lookup {
  /// A record sees the table as it was at the record's time.
  as_of,
  /// It sees the latest row.
  reference,
  /// The same, in a copy of the whole table that its task keeps.
  global,
};

Edge add_lookup_join(Graph& graph, Edge stream, Edge table, const Join& join, Lookup lookup);
Edge add_table_join(Graph& graph, Edge left, Edge right, const Join& join);
Edge add_foreign_key_join(Graph& graph, Edge left, Edge right, const Join& join);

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
