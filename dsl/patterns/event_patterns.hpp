#pragma once

#include <optional>
#include <string>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/dsl/cursor.hpp>
#include <millrace/dsl/patterns/calling.hpp>
#include <millrace/dsl/patterns/lineage.hpp>
#include <millrace/engine/operators/joins/join.hpp>
#include <millrace/engine/operators/processors/deduplicate.hpp>

namespace millrace {

template <class K, class V>
class Stream;
template <class K, class V>
class Grouped;
template <class K, class V>
class Table;

/// A table's row as it was at some earlier time. `join_as_of` passes this to its function.
template <class Row>
struct AsOf {
  /// `retained` is false if the time is earlier than the versions that are kept. `row` is empty in that case, and also
  /// if the key had no row at that time.
  BOOST_HANA_DEFINE_STRUCT(AsOf, (bool, retained), (std::optional<Row>, row));
};

namespace detail {

/// The operators of a `Stream` for event-driven services. `Stream` inherits them.
template <class K, class V>
class EventPatterns {
 public:
  /// Turns each record into a new `Event`, whose data is the result of `make`. The event inherits the input's
  /// correlation id, and has the input's id as its causation id. Its own id is computed from the input and from `name`,
  /// so processing the same input again gives the same id.
  template <class F>
  [[nodiscard]] auto derive(const std::string& name, F make) const {
    using Data = ResultOf<F, K, V>;
    return Stream<K, Event<Data>>(
        here().then(derivation_label(*here().graph, name), [name, make](const Record& record, const Outlet& outlet) {
          const Event<Data> event =
              derived_event<Data>(name, record.value_as<V>(), record.info, call_owned<K, V>(make, record));
          RecordInfo info = record.info;
          info.correlation_id = event.metadata->correlation_id;
          outlet.send({info, record.key, &event});
        }));
  }

  /// Drops duplicates. The first record with each id that `id_of` returns is passed on. Later records with that id are
  /// dropped if their effective time is at most `retention` after that of the first. An empty string or an empty
  /// optional is not an id, and such a record always passes.
  template <class F>
    requires(!std::is_same_v<F, DeduplicateOptions>)
  [[nodiscard]] Stream<K, V> deduplicate(const std::string& name, Duration retention, F id_of,
                                         DeduplicateOptions options = {}) const {
    using Id = ResultOf<F, K, V>;
    const auto append_id = [id_of](const Record& record, std::string& out) {
      const Id& id = call_owned<K, V>(id_of, record);
      if constexpr (std::is_same_v<Id, std::string> || instance_of<Id, std::optional>) {
        if (id == Id()) return false;
      }
      append_ordered(type_of<Id>(), &id, out);
      return true;
    };
    const Cursor& input = here();
    const Edge passed =
        add_deduplication(*input.graph, input.edge,
                          {name, retention, options, object_type<K>(), object_type<V>(), type_of<Id>(), append_id});
    return Stream<K, V>(
        input.at(passed, {.by_key = options.same_key && (input.arrival.by_key || options.in_time_order)}));
  }

  /// Drops duplicates from a stream of `Event`s. Two events are duplicates if they have the same id and source.
  [[nodiscard]] Stream<K, V> deduplicate(const std::string& name, Duration retention,
                                         DeduplicateOptions options = {}) const {
    static_assert(instance_of<V, Event>,
                  "deduplicate needs a function that returns the id, unless the values are Events");
    const auto id_of = [](const V& event) {
      return event.id.empty() ? std::nullopt
                              : std::optional(std::pair(event.id, event.metadata ? event.metadata->source : ""));
    };
    return deduplicate(name, retention, id_of, options);
  }

  /// Performs a side effect, such as sending an email. `act` is called at least once for each record, after the record
  /// has been committed. The record is passed on when the call has succeeded. In a replay, and for input that was
  /// handled before a reset, `act` is not called and the record is only passed on.
  ///
  /// `act` takes `(value)`, `(value, const Attempt&)` or `(key, value, const Attempt&)`. It runs on a separate thread
  /// and may block. It may also be a coroutine wrapped in `on_asio`. It reports a failure by throwing.
  template <class F>
  Stream<K, V> effect(const std::string& name, F act, CallOptions options = {}) const {
    return Stream<K, V>(then_call<false>(name, std::move(act), std::move(options), nullptr));
  }

  /// Replaces each value with the result of `fetch`, which may call another service. `fetch` takes the same forms as
  /// the function of `effect`. Unlike an effect, it is called before the commit, and also in a replay. The results for
  /// one key keep their order, unless a call has to be retried.
  template <class F>
  [[nodiscard]] auto look_up(const std::string& name, F fetch, CallOptions options = {}) const {
    using Result = Calling<K, V, F>::Result;
    static_assert(!std::is_void_v<Result>, "look_up's function must return the new value");
    static const UnstoredType<Result> results;
    return Stream<K, Result>(then_call<true>(name, std::move(fetch), std::move(options), &results));
  }

  /// Builds a table of each key's current state from its events. The state starts as a copy of `initial`, and
  /// `void apply(State&, const V&)` applies the events in the order of their offsets, whatever their times.
  template <class State, class Apply>
  [[nodiscard]] auto event_sourced(const std::string& name, State initial, Apply apply) const {
    const Cursor events = here().template in_key_order<K, V>(name + "-order");
    const auto table = Grouped<K, V>(events).aggregate(name, std::move(initial), std::move(apply));
    events.graph->operator_at(table.cursor().edge).ordering = Ordering::none;
    return table;
  }

  /// Joins each record with its key's row as it was at the time that `time_of` returns for the record. Emits
  /// `combine(value, const AsOf<Row>&)`. A record can look back up to `retention` before its own time.
  template <class Row, class TimeOf, class F>
  [[nodiscard]] auto join_as_of(const std::string& name, const Table<K, Row>& table, Duration retention, TimeOf time_of,
                                F combine) const {
    using Result = Owned<decltype(call_pair(combine, std::declval<K>(), std::declval<V>(), AsOf<Row>()))>;
    const auto answer = [combine](const Outlet& outlet, const Record& question, bool retained, const void* row) {
      AsOf<Row> found{retained, std::nullopt};
      if (row != nullptr) found.row = as<Row>(row);
      const Result result(call_pair(combine, question.key_as<K>(), question.value_as<V>(), found));
      outlet.send({question.info, question.key, &result});
    };
    const HistoryJoin join{name,
                           retention,
                           object_type<K>(),
                           object_type<V>(),
                           object_type<Row>(),
                           [time_of](const Record& question) { return Time(call<K, V>(time_of, question)); },
                           answer};
    const Cursor& questions = here();
    return Stream<K, Result>(questions.keyed_at(
        add_history_join(*questions.graph, questions.edge, questions.edge_of(table.cursor()), join)));
  }

 private:
  friend Stream<K, V>;
  EventPatterns() = default;

  [[nodiscard]] const Cursor& here() const { return static_cast<const Stream<K, V>&>(*this).cursor(); }

  template <bool KeepsResult, class F>
  Cursor then_call(const std::string& name, F function, CallOptions options, const ObjectType* results) const {
    const Cursor& input = here();
    const Arrival arrival{.by_key = input.arrival.by_key && (options.keep_key_order || options.retries.empty())};
    const Edge edge = options.keep_key_order ? input.template by_key<K, V>(name) : input.edge;
    return input.at(add_calls(*input.graph, edge,
                              {name, std::move(options), object_type<K>(), object_type<V>(), results,
                               Calling<K, V, F>::template call<KeepsResult>(std::move(function)), !Spawning<F>}),
                    arrival);
  }
};

}  // namespace detail
}  // namespace millrace
