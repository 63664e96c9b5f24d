#pragma once

#include <functional>
#include <string>

#include <millrace/engine/graph/graph.hpp>

namespace millrace {

/// How `deduplicate` meets the copies of a record.
struct DeduplicateOptions {
  /// Promises that copies have the same key, as a producer's retries do. That spares a repartition by id, and so keeps
  /// the order of each key's records.
  bool same_key = false;
  /// Holds records back as `in_time_order` does, so that which copy passes does not depend on timing.
  bool in_time_order = false;
};

namespace detail {

struct Deduplication {
  std::string name;
  Duration retention;
  DeduplicateOptions options;
  const ObjectType& keys;
  const ObjectType& values;
  const Type& ids;
  /// Appends the record's id as bytes. Returns false if it has none, and so is no copy.
  std::function<bool(const Record&, std::string& out)> append_id;
};

/// Throws `SetupError`.
Edge add_deduplication(Graph& graph, Edge input, const Deduplication& deduplication);

}  // namespace detail
}  // namespace millrace
