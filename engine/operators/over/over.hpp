#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <millrace/codec/reflect/bytes.hpp>
#include <millrace/engine/graph/graph.hpp>
#include <millrace/engine/operators/collections/collection.hpp>
#include <millrace/engine/operators/over/over_frame.hpp>

namespace millrace::detail {

/// The part of a key's state that does not depend on the aggregate's types. `FrameQueue` explains the members.
struct FrameState {
  BOOST_HANA_DEFINE_STRUCT(FrameState, (std::int64_t, size), (Bytes, front), (std::int64_t, next), (std::int64_t, end),
                           (Bytes, tail), (std::vector<std::int64_t>, distinct));
};

/// An aggregate over each record's past.
struct OverAggregate {
  std::string name;
  /// `count`, `sum`, ...
  std::string kind;
  OverFrame frame;
  /// If the frame has no range, a key is forgotten once it has had no record for this long in event time.
  std::optional<Duration> time_to_live;
  const ObjectType* values = nullptr;
  std::shared_ptr<const ObjectType> accumulators;
  /// The stored objects are tuples of a `FrameState`, an accumulator and a result. Queries are sent the result.
  StoredRows rows;
  std::type_index types = typeid(void);
  Collections collections;
  std::function<void(void* accumulator, const Record&)> add;
  /// Adds the records of `later` to `accumulator`. It is empty if the aggregate cannot merge.
  std::function<void(void* accumulator, const void* later)> merge;
  std::function<void(const void* accumulator, void* result)> finish;
  /// Sends the record together with its result.
  std::function<void(const Outlet&, const Record&, const void* result)> send;
};

/// The input must be partitioned by key, and late records must have been filtered out. Throws `SetupError`.
Edge add_over(Graph& graph, Edge input, const OverAggregate& aggregate);

}  // namespace millrace::detail
