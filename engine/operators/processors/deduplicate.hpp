#pragma once

#include <functional>
#include <string>

#include <millrace/engine/graph/graph.hpp>

namespace millrace {

/// The options of `deduplicate`.
struct DeduplicateOptions {
  /// Promises that all copies of a record have the same key, as a producer's retries do. No repartition by id is then
  /// needed, so each key's records keep their order.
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
  /// Appends the record's id as bytes. Returns false if the record has no id. Such a record is never a duplicate.
  std::function<bool(const Record&, std::string& out)> append_id;
};

/// Throws `SetupError`.
Edge add_deduplication(Graph& graph, Edge input, const Deduplication& deduplication);

}  // namespace detail
}  // namespace millrace
