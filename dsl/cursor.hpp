#pragma once

#include <string>

#include <millrace/codec/codec.hpp>
#include <millrace/dsl/records.hpp>
#include <millrace/engine/graph/graph.hpp>
#include <millrace/engine/operators/processors/time_order.hpp>
#include <millrace/engine/shuffle/repartition.hpp>

namespace millrace::detail {

/// What is guaranteed about the order of a stream's records, whatever the timing.
struct Arrival {
  /// Each key's records always arrive in the same order.
  bool by_key = false;
  /// The records from one source partition arrive in the order of their offsets.
  bool by_offset = false;
};

/// A place in a topology at which operators can be added. Every stream, table and group is a typed wrapper around one.
struct Cursor {
  /// This does not own the graph. The graph owns the callbacks, and a callback may hold a stream, which would make a
  /// cycle.
  Graph* graph = nullptr;
  Edge edge;
  Arrival arrival;

  [[nodiscard]] Cursor at(Edge next, Arrival there) const { return {graph, next, there}; }
  /// Returns the cursor after a node that always sends each key's records in the same order.
  [[nodiscard]] Cursor keyed_at(Edge next) const { return at(next, {.by_key = true}); }

  /// Returns the cursor after a step that has been added here.
  [[nodiscard]] Cursor after_step(Edge next, StepTraits traits) const {
    return at(next, {arrival.by_key && !traits.rekeys, arrival.by_offset});
  }

  [[nodiscard]] Cursor then(std::string label, Step::Function function, StepTraits traits = {}) const {
    return after_step(graph->add_step(std::move(label), edge, std::move(function), traits), traits);
  }

  [[nodiscard]] Cursor then_in_batches(std::string label, BatchStep::Function function, StepTraits traits) const {
    return after_step(graph->add_batch_step(std::move(label), edge, std::move(function), traits), traits);
  }

  /// Like `then`, for a step that passes on some or all of its records unchanged.
  [[nodiscard]] Cursor then_passing(std::string label, Step::Function function) const {
    return then(std::move(label), std::move(function), {.keeps_values = true});
  }

  /// Returns the input edge for a node that works by key. This adds a repartition, which the planner removes if it is
  /// not needed.
  template <class K, class V>
  [[nodiscard]] Edge by_key(const std::string& name) const {
    return add_repartition(*graph, edge, {name, object_type<K>(), object_type<V>()});
  }

  /// Returns a cursor at which each key's records always arrive in the same order. If that is not yet the case, it adds
  /// a node that sorts them by time. Records from one partition that were in offset order stay in that order.
  template <class K, class V>
  [[nodiscard]] Cursor in_key_order(const std::string& name) const {
    if (arrival.by_key) return *this;
    return keyed_at(
        add_time_order(*graph, by_key<K, V>(name), name, object_type<K>(), object_type<V>(), arrival.by_offset));
  }

  /// Returns the edge of a cursor that is to be joined or merged with this one. Throws `SetupError` if it belongs to
  /// another topology.
  [[nodiscard]] Edge edge_of(const Cursor& other) const {
    if (other.graph != graph) throw SetupError("streams and tables of two topologies cannot be joined or merged");
    return other.edge;
  }
};

/// Gives the key and value types of a stream with keys `K` after a function has mapped each record to a `T`, and sends
/// such a result. A `KeyValue` replaces the key too.
template <class K, class T>
struct Mapped {
  using Key = K;
  using Value = T;
  static constexpr bool rekeys = false;
  static void send(const Outlet& outlet, const RecordInfo& info, const void* key, const T& made) {
    outlet.send({info, key, &made});
  }
};

template <class K, class NewKey, class NewValue>
struct Mapped<K, KeyValue<NewKey, NewValue>> {
  using Key = NewKey;
  using Value = NewValue;
  static constexpr bool rekeys = true;
  static void send(const Outlet& outlet, RecordInfo info, const void* /*key*/, const KeyValue<Key, Value>& made) {
    info.has_key = true;
    outlet.send({info, &made.key, &made.value});
  }
};

}  // namespace millrace::detail
