#pragma once

#include <string>

#include <millrace/codec/codec.hpp>
#include <millrace/dsl/records.hpp>
#include <millrace/engine/graph/graph.hpp>
#include <millrace/engine/operators/processors/time_order.hpp>
#include <millrace/engine/shuffle/repartition.hpp>

namespace millrace::detail {

/// What holds of the order of a stream's records, whatever the timing.
struct Arrival {
  /// Each key's records come in one order.
  bool by_key = false;
  /// Those from one partition of a source come by their offsets.
  bool by_offset = false;
};

/// A place in a topology to which operators can be added.
struct Cursor {
  /// Not shared: a callback that holds a stream is itself held by the graph.
  Graph* graph = nullptr;
  Edge edge;
  Arrival arrival;

  [[nodiscard]] Cursor at(Edge next, Arrival there) const { return {graph, next, there}; }
  /// After a node that sends each key's records in one order.
  [[nodiscard]] Cursor keyed_at(Edge next) const { return at(next, {.by_key = true}); }

  [[nodiscard]] Cursor then(std::string label, Step::Function function, StepTraits traits = {}) const {
    return at(graph->add_step(std::move(label), edge, std::move(function), traits),
              {arrival.by_key && !traits.rekeys, arrival.by_offset});
  }

  /// For a step that passes on some or all of its records as they came.
  [[nodiscard]] Cursor then_passing(std::string label, Step::Function function) const {
    return then(std::move(label), std::move(function), {.keeps_values = true});
  }

  /// The input for a node that goes by key. The plan leaves the repartition out unless it is needed.
  template <class K, class V>
  [[nodiscard]] Edge by_key(const std::string& name) const {
    return add_repartition(*graph, edge, {name, object_type<K>(), object_type<V>()});
  }

  /// Where each key's records come in one order. If they do not here, that is time order, but for those from one
  /// partition, which keep theirs.
  template <class K, class V>
  [[nodiscard]] Cursor in_key_order(const std::string& name) const {
    if (arrival.by_key) return *this;
    return keyed_at(
        add_time_order(*graph, by_key<K, V>(name), name, object_type<K>(), object_type<V>(), arrival.by_offset));
  }

  /// The edge of another cursor, to be joined or merged with this one.
  [[nodiscard]] Edge edge_of(const Cursor& other) const {
    if (other.graph != graph) throw SetupError("streams and tables of two topologies cannot be joined or merged");
    return other.edge;
  }
};

/// What a stream with keys `K` becomes when a function makes a `T` of each record.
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
