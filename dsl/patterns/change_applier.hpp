#pragma once

#include <functional>
#include <span>
#include <string>

#include <millrace/engine/graph/graph.hpp>

// The operator that turns Debezium's changes into the rows of a table. A change may lack columns, so the operator keeps
// the last version of each row.
namespace millrace::detail {

/// The Kafka key of a change, for a table that takes its own keys from its rows.
struct RecordKey {
  std::string bytes;
  /// Identifies the database row: all changes to one row have the same identity. It is empty if the record has no key.
  std::string identity;
  /// The Kafka key decoded as a key of the table, or null if it cannot be read as that type.
  const void* as_table_key = nullptr;
  /// True if the change has a new or an old row, from which the table's key was taken.
  bool has_row = false;
};

struct NewRow {
  /// Null for a delete.
  const void* row = nullptr;
  std::span<const std::string> unavailable;
};

/// Describes a change table to the operator, with its types erased.
struct ChangeTable {
  std::string topic;
  const ObjectType& keys;
  const ObjectType& rows;
  const ObjectType& changes;
  bool keeps_rows = false;
  /// These functions take the key and the value of a record from the source.
  const RecordKey& (*record_key)(const void* key) = nullptr;
  NewRow (*new_row)(const void* change) = nullptr;
  /// Empty if the table's keys are the Kafka keys.
  std::function<void(const void* row, void* key)> key_of;
};

/// Adds the operator. `source` must be the source node itself, because a copy of a key does not carry its `RecordKey`.
Edge add_change_applier(Graph& graph, Edge source, const ChangeTable& table);

[[noreturn]] void refuse_truncate();

}  // namespace millrace::detail
