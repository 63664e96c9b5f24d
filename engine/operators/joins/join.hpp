#pragma once

#include <functional>
#include <string>
#include <vector>

#include <millrace/engine/graph/graph.hpp>

// Each `add_` function here adds a join and the repartitions that it may need, and returns the edge with the join's
// results. Each throws `SetupError`.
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

  /// Returns whether a key has a result, given which sides have a value for it.
  [[nodiscard]] bool yields(bool has_left, bool has_right) const {
    if (kind == JoinKind::outer) return has_left || has_right;
    return has_left && (has_right || kind == JoinKind::left);
  }

  /// Returns the sides on which a record may lack a key. Such a record joins nothing. On a side whose unmatched records
  /// are dropped it would vanish silently, so there it is a bad record, unless the key type is optional.
  [[nodiscard]] std::vector<int> keyless_sides() const;

  /// Returns a label such as `left stream join`, where `what` is `stream`.
  [[nodiscard]] std::string label(std::string_view what) const;
  /// Describes the store of a join that keeps values of both sides.
  [[nodiscard]] StoreDescription store(std::string_view what) const;
  /// Describes the node of a join that looks up a stream's records in a table.
  [[nodiscard]] OperatorNode lookup_node(std::string_view what, MakeOperator make) const;
  /// Sets `key` to the key of the right row that a left record joins. Returns false if there is none.
  bool assign_right_key(const Record& record, std::string& key) const;
  /// Adds a repartition before side 0 (left) or 1 (right). The planner drops it if it is not needed.
  Edge partition(Graph& graph, Edge input, int side) const;

  std::string name;
  JoinKind kind = JoinKind::inner;
  const ObjectType& keys;
  const ObjectType& left;
  const ObjectType& right_keys;
  const ObjectType& right;
  Combine combine;
  /// If this is empty, records join on equal keys.
  Refer refer;
  /// If this is set, two records of a stream join are a pair only if it returns true for their values.
  std::function<bool(const void* left, const void* right)> accepts;
};

/// Late records must already have been filtered out of both inputs.
Edge add_stream_join(Graph& graph, Edge left, Edge right, const Join& join, JoinBounds bounds);

enum class Lookup {
  /// A record sees the table as it was at the record's time.
  as_of,
  /// A record sees the latest row.
  reference,
  /// A record sees the latest row, whichever partition the record is on.
  global,
};

Edge add_lookup_join(Graph& graph, Edge stream, Edge table, const Join& join, Lookup lookup);
/// `add_lookup_join` calls this for `Lookup::global`.
Edge add_global_join(Graph& graph, Edge stream, Edge table, const Join& join);
Edge add_table_join(Graph& graph, Edge left, Edge right, const Join& join);
Edge add_foreign_key_join(Graph& graph, Edge left, Edge right, const Join& join);

/// Looks up each record of a stream in a table as it was at a time that the record names.
struct HistoryJoin {
  std::string name;
  Duration retention;
  const ObjectType& keys;
  const ObjectType& lookups;
  const ObjectType& rows;
  std::function<Time(const Record& lookup)> time_of;
  /// Sends the result. `row` is null if there was no row at that time. It is also null if that time is beyond the
  /// retention, and `retained` is then false.
  std::function<void(const Outlet&, const Record& lookup, bool retained, const void* row)> answer;
};

/// Throws `SetupError`.
Edge add_history_join(Graph& graph, Edge lookups, Edge table, const HistoryJoin& join);

}  // namespace millrace::detail
