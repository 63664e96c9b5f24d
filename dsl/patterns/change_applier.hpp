#pragma once

#include <functional>
#include <span>
#include <string>

#include <millrace/engine/graph/graph.hpp>

// The operator that makes a table's rows of Debezium's changes. A change may lack columns, so the operator keeps each
// row's last version.
namespace millrace::detail {

/// What a change's Kafka key says, for a table that takes its keys from its rows.
struct RecordKey {
  std::string bytes;
  /// The same for all changes of one row of the database. Empty if the record has no key.
  std::string identity;
  /// The Kafka key read as one of the table's keys. Null if it has another type.
  const void* as_table_key = nullptr;
  /// The change has a new or an old row, from which its key was taken.
  bool has_row = false;
};

struct NewRow {
  /// Null for a delete.
  const void* row = nullptr;
  std::span<const std::string> unavailable;
};

struct ChangeTable {
  std::string topic;
  const ObjectType& keys;
  const ObjectType& rows;
  const ObjectType& changes;
  bool keeps_rows = false;
  /// These take the key and the value of a record from the source.
  const RecordKey& (*record_key)(const void* key) = nullptr;
  NewRow (*new_row)(const void* change) = nullptr;
  /// Empty if the table's keys are the Kafka keys.
  std::function<void(const void* row, void* key)> key_of;
};

/// `source` must be the source itself, since no copy of its keys has their `RecordKey`.
Edge add_change_applier(Graph& graph, Edge source, const ChangeTable& table);

[[noreturn]] void refuse_truncate();

}  // namespace millrace::detail
