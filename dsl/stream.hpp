#pragma once

#include <array>
#include <ranges>
#include <string>
#include <tuple>
#include <utility>

#include <millrace/dsl/batch_steps.hpp>
#include <millrace/dsl/callable.hpp>
#include <millrace/dsl/cursor.hpp>
#include <millrace/dsl/join.hpp>
#include <millrace/dsl/patterns/event_patterns.hpp>
#include <millrace/dsl/sink.hpp>
#include <millrace/engine/graph/packed_record.hpp>
#include <millrace/engine/operators/processors/time_order.hpp>
#include <millrace/engine/operators/windows/nodes.hpp>

namespace millrace {

template <class K, class V, bool Global>
class LookupTable;
template <class K, class R, class Left, class Right>
class Joined;
template <class K, class V>
class Processor;

/// The options of `Stream::repartition`.
template <class K>
struct RepartitionOptions {
  /// The number of partitions. With 0, it comes from `--partitions`, or else from the topic that feeds the stream.
  std::int32_t partitions = 0;
  /// A function `(key, partitions)` that returns the key's partition, from 0 to `partitions - 1`.
  detail::PartitionOfKey<K> partitioner;
};

/// An unbounded sequence of records with keys `K` and values `V`. Get one from `Topology::stream`, and describe its
/// processing by chaining operators. An operator only adds a step to the topology; records flow when that is run.
///
/// A stream is a handle. Copy it freely, and use it twice to feed two operators.
///
/// A function that you give to an operator takes `(value)`, `(key, value)` or `(key, value, const RecordInfo&)`, or is
/// a pointer to a member of the value. It may run on several threads, and may see a record again after a crash, so it
/// should have no side effects. If it throws, nothing of that record is committed. The run then stops with the record's
/// origin in the message, or the record becomes a dead letter.
///
/// Every operator that keeps state takes a name. Its stores and topics are named after it, so do not change the name
/// once state exists.
template <class K, class V>
class Stream : public detail::EventPatterns<K, V> {
 public:
  explicit Stream(const detail::Cursor& cursor) : cursor_(cursor) {}

  /// Keeps the records for which `keep` returns true.
  template <class F>
  [[nodiscard]] Stream filter(F keep) const {
    detail::require_predicate<F, K, V>();
    return Stream(
        cursor_.then_in_batches("filter", detail::filter_step<K, V>(std::move(keep)), {.keeps_values = true}));
  }

  /// Replaces each value with the result of `make`. If the result is a `KeyValue`, it replaces the key too.
  template <class F>
  [[nodiscard]] auto map(F make) const {
    return mapped("map", std::move(make));
  }

  /// Calls `make`, which returns a range, and emits a record for each element. An element that is a `KeyValue` also
  /// sets the key.
  template <class F>
  [[nodiscard]] auto flat_map(F make) const {
    return flat_mapped("flat_map", std::move(make));
  }

  /// Like `map`, but it does not compile if `make` would change the key.
  template <class F>
  [[nodiscard]] auto map_values(F make) const {
    static_assert(!detail::instance_of<detail::ResultOf<F, K, V>, KeyValue>, "map_values keeps the key; use map");
    return mapped("map_values", std::move(make));
  }
  /// Like `flat_map`, but it does not compile if `make` would change the key.
  template <class F>
  [[nodiscard]] auto flat_map_values(F make) const {
    if constexpr (std::ranges::input_range<detail::ResultOf<F, K, V>>) {
      static_assert(!detail::instance_of<std::ranges::range_value_t<detail::ResultOf<F, K, V>>, KeyValue>,
                    "flat_map_values keeps the key; use flat_map");
    }
    return flat_mapped("flat_map_values", std::move(make));
  }

  /// Gives each record the key that `key_of` returns.
  template <class F>
  [[nodiscard]] auto rekey(F key_of) const {
    return Stream<detail::ResultOf<F, K, V>, V>(rekeyed("rekey", std::move(key_of)));
  }

  /// Calls `look` for each record, and passes the record on. The call is not part of the transaction, so a crash can
  /// repeat it.
  template <class F>
  Stream peek(F look) const {
    return Stream(cursor_.then_passing(
        "peek", [look = std::move(look)](const detail::Record& record, const detail::Outlet& outlet) {
          detail::call<K, V>(look, record);
          outlet.send(record);
        }));
  }

  /// Splits the stream. Returns one stream for each predicate, and one more at the end. Each record goes to the stream
  /// of the first predicate that is true for it, or to the last stream if none is.
  template <class... Tests>
  [[nodiscard]] std::array<Stream, sizeof...(Tests) + 1> branch(Tests... tests) const {
    (detail::require_predicate<Tests, K, V>(), ...);
    const detail::Edge first =
        cursor_.graph->add_branch(cursor_.edge, sizeof...(Tests) + 1, [tests...](const detail::Record& record) {
          int output = 0;
          std::ignore = ((detail::call<K, V>(tests, record) || (++output, false)) || ...);
          return output;
        });
    return [&]<int... Output>(std::integer_sequence<int, Output...>) {
      return std::array{Stream(cursor_.at({first.from, Output}, cursor_.arrival))...};
    }(std::make_integer_sequence<int, sizeof...(Tests) + 1>());
  }

  /// Returns one stream with the records of this stream and the others, in no particular order.
  template <class... Ks, class... Vs>
  [[nodiscard]] Stream merge(const Stream<Ks, Vs>&... others) const {
    static_assert((std::is_same_v<Stream<Ks, Vs>, Stream> && ...),
                  "merged streams need the same key and value types; map() or rekey() them first");
    return Stream(cursor_.at(cursor_.graph->add_merge({cursor_.edge, cursor_.edge_of(others.cursor())...}),
                             {.by_offset = (cursor_.arrival.by_offset && ... && others.cursor().arrival.by_offset)}));
  }

  /// Sends the records through an internal topic, partitioned by key. Operators add such a topic by themselves when
  /// they need one. Call this to spread work over more tasks, or to let several operators share one topic.
  [[nodiscard]] Stream repartition(const std::string& name, const RepartitionOptions<K>& options = {}) const {
    using Use = detail::RepartitionNode::Use;
    const bool apart = options.partitions != 0 || options.partitioner;
    detail::Repartition topic{name, detail::object_type<K>(), detail::object_type<V>(),
                              apart ? Use::apart : Use::by_key, options.partitions};
    if (options.partitioner) {
      topic.partitioner = [choose = options.partitioner](const detail::Record& record, std::int32_t partitions) {
        return choose(record.key_as<K>(), partitions);
      };
    }
    return Stream(
        cursor_.at(detail::add_repartition(*cursor_.graph, cursor_.edge, topic), {.by_key = cursor_.arrival.by_key}));
  }

  /// Puts each key's records in an order that does not depend on timing: by effective time, and then by origin. A
  /// record's effective time is the later of its event time and its watermark.
  ///
  /// Each record waits in a store until the watermark has passed its effective time, which delays results by
  /// `max_delay`.
  [[nodiscard]] Stream in_time_order(const std::string& name) const {
    return Stream(cursor_.keyed_at(detail::add_time_order(*cursor_.graph, cursor_.by_key<K, V>(name), name,
                                                          detail::object_type<K>(), detail::object_type<V>(), false)));
  }

  /// Groups the records by the key that `key_of` returns, ready for aggregation. Each aggregate of the group gets its
  /// own repartition topic.
  template <class F>
  [[nodiscard]] auto group_by(F key_of) const {
    return Grouped<detail::ResultOf<F, K, V>, V>(rekeyed("group_by", std::move(key_of)));
  }

  /// Groups the records by their current key, ready for aggregation. This needs no repartition unless the key has been
  /// changed. If the key is still the source's own, a record with a null key is a bad record.
  [[nodiscard]] Grouped<K, V> group_by_key() const { return Grouped<K, V>(cursor_); }

  /// Puts the records of all keys in the same windows. The key of each result is null.
  [[nodiscard]] auto window_all(const Window& window) const {
    const detail::Cursor all = rekeyed("group_by", [](const V&) { return std::optional<std::string>(); });
    all.graph->operator_at(all.edge).makes_one_group = true;
    return Grouped<std::optional<std::string>, V>(all).window(window);
  }

  template <class W>
  Grouped<K, V> window(const W& /*window*/) const = delete;  // Call group_by or group_by_key first, or use window_all.

  /// Turns the stream into a table of each key's last value. An empty `std::optional` deletes the row.
  ///
  /// If keys have been changed or streams have been merged, "last" means last in time order. The operator then keeps
  /// state to sort the records.
  [[nodiscard]] auto to_table(const std::string& name) const {
    const detail::Cursor rows = cursor_.in_key_order<K, V>(name);
    if constexpr (detail::Optional<V>) {
      return Table<K, typename V::value_type>(
          rows.then_passing("to_table", [](const detail::Record& record, const detail::Outlet& outlet) {
            const V& value = record.value_as<V>();
            outlet.send({record.info, record.key, value ? &*value : nullptr});
          }));
    } else {
      return Table<K, V>(rows);
    }
  }

  /// Joins this stream with another. Emits `combine(left, right)` for each pair of records whose keys are equal and
  /// whose times are within `bounds`. `combine` may also take `(key, left, right)`.
  template <class RightKey, class R, class F>
  [[nodiscard]] auto join(const std::string& name, const Stream<RightKey, R>& right, Within bounds, F combine) const {
    return join_stream<detail::JoinKind::inner>(name, right, bounds, combine);
  }
  /// Like `join`, but also emits each left record that has found no partner, once the watermark shows that none can
  /// come. `combine` gets the right value as a `std::optional`.
  template <class RightKey, class R, class F>
  [[nodiscard]] auto left_join(const std::string& name, const Stream<RightKey, R>& right, Within bounds,
                               F combine) const {
    return join_stream<detail::JoinKind::left>(name, right, bounds, combine);
  }
  /// Like `left_join`, but emits the records of either side that have found no partner. `combine` gets both values as a
  /// `std::optional`.
  template <class RightKey, class R, class F>
  [[nodiscard]] auto outer_join(const std::string& name, const Stream<RightKey, R>& right, Within bounds,
                                F combine) const {
    return join_stream<detail::JoinKind::outer>(name, right, bounds, combine);
  }

  /// Joins each record with the table's row for its key, and emits `combine(value, row)`. A record without a row is
  /// dropped. A `Table` gives the row as it was at the record's time. A reference table or a global table gives the row
  /// as it is now.
  template <class Rows, class F>
  [[nodiscard]] auto join(const std::string& name, const Rows& table, F combine) const {
    return join_rows<detail::JoinKind::inner>(name, table, combine);
  }
  /// Like `join` with a table, but keeps the records that have no row. `combine` gets the row as a `std::optional`.
  template <class Rows, class F>
  [[nodiscard]] auto left_join(const std::string& name, const Rows& table, F combine) const {
    return join_rows<detail::JoinKind::left>(name, table, combine);
  }

  /// Joins each record with the row of a global table whose key `key_of` returns. If `key_of` returns an empty
  /// `std::optional`, the record matches no row.
  template <class RightKey, class R, class KeyOf, class F>
  [[nodiscard]] auto join(const std::string& name, const LookupTable<RightKey, R, true>& table, KeyOf key_of,
                          F combine) const {
    return join_rows<detail::JoinKind::inner>(name, table, key_of, combine);
  }
  /// Like `join` with a global table, but keeps the records that have no row. `combine` gets the row as a
  /// `std::optional`.
  template <class RightKey, class R, class KeyOf, class F>
  [[nodiscard]] auto left_join(const std::string& name, const LookupTable<RightKey, R, true>& table, KeyOf key_of,
                               F combine) const {
    return join_rows<detail::JoinKind::left>(name, table, key_of, combine);
  }

  /// Adds an operator of your own. All records with the same key reach it in the same task. See `Processor`.
  [[nodiscard]] Processor<K, V> processor(const std::string& name) const { return Processor<K, V>(cursor_, name); }

  /// Writes each record to a topic, with its headers. An empty `std::optional` is written as a null key or value.
  void to(const std::string& topic, const SinkOptions<V, K>& options = {}) const {
    detail::add_sink(*cursor_.graph, {cursor_.edge}, detail::describe_sink(topic, false, options),
                     detail::encoder_for(options));
  }

  /// Writes each record to the topic whose name `topic_of` returns for it. That topic must already exist.
  template <class F>
    requires(!std::is_convertible_v<F, std::string>)
  void to(F topic_of, const SinkOptions<V, K>& options = {}) const {
    static_assert(std::is_same_v<detail::ResultOf<F, K, V>, std::string>, "to's function must return a topic's name");
    detail::add_sink(*cursor_.graph, {cursor_.edge}, detail::describe_sink("", false, options),
                     detail::encoder_for(options),
                     [topic_of](const detail::Record& record) { return detail::call_owned<K, V>(topic_of, record); });
  }

  /// For the library's own use.
  [[nodiscard]] const detail::Cursor& cursor() const { return cursor_; }

 private:
  template <class F>
  auto mapped(const char* label, F make) const {
    static_assert(!std::is_void_v<detail::ResultOf<F, K, V>>, "map's function must return the new value");
    using Mapped = detail::Mapped<K, detail::ResultOf<F, K, V>>;
    return Stream<typename Mapped::Key, typename Mapped::Value>(
        cursor_.then_in_batches(label, detail::map_step<K, V>(std::move(make)), {.rekeys = Mapped::rekeys}));
  }

  template <class F>
  auto flat_mapped(const char* label, F make) const {
    using Range = detail::ResultOf<F, K, V>;
    static_assert(std::ranges::input_range<Range>, "flat_map's function must return a range, such as a std::vector");
    using Element = detail::Owned<std::ranges::range_value_t<Range>>;
    using Mapped = detail::Mapped<K, Element>;
    const auto step = [make](const detail::Record& record, const detail::Outlet& outlet) {
      std::string branch;
      std::int64_t index = 0;
      for (auto&& made : detail::call<K, V>(make, record)) {
        const RecordInfo info = detail::branched(record.info, index++, branch);
        if constexpr (std::is_convertible_v<decltype(made), const Element&>) {
          Mapped::send(outlet, info, record.key, made);
        } else {
          Mapped::send(outlet, info, record.key, Element(made));
        }
      }
    };
    return Stream<typename Mapped::Key, typename Mapped::Value>(cursor_.then(label, step, {.rekeys = Mapped::rekeys}));
  }

  template <class F>
  detail::Cursor rekeyed(const char* label, F key_of) const {
    using Key = detail::ResultOf<F, K, V>;
    static_assert(!std::is_void_v<Key>, "this function must return the key");
    return cursor_.then_in_batches(label, detail::rekey_step<K, V>(std::move(key_of)),
                                   {.rekeys = true, .keeps_values = true});
  }

  template <detail::JoinKind Kind, class RightKey, class R, class F>
  auto join_stream(const std::string& name, const Stream<RightKey, R>& right, Within bounds, F combine) const {
    using Join = detail::TypedJoin<Kind, K, V, RightKey, R, F>;
    detail::Graph& graph = *cursor_.graph;
    const std::array sides{detail::add_lateness_filter(graph, cursor_.edge),
                           detail::add_lateness_filter(graph, cursor_.edge_of(right.cursor()))};
    const detail::Edge pairs =
        detail::add_stream_join(graph, sides[0], sides[1], Join::by_key(name, combine), {bounds.before, bounds.after});
    return Joined<K, typename Join::Result, V, R>(cursor_.at(pairs, {}), sides);
  }

  template <detail::JoinKind Kind, class Rows, class F>
  auto join_rows(const std::string& name, const Rows& table, F combine) const {
    if constexpr (requires { Rows::lookup; }) {
      using Join = detail::TypedJoin<Kind, K, V, typename Rows::Key, typename Rows::Value, F>;
      return add_lookup<typename Join::Result>(table, Join::by_key(name, combine));
    } else {
      static_assert(
          requires { Rows::lookup; },
          "a join of two streams needs bounds before its function, such as millrace::within(5min)");
      return *this;  // Keeps the compiler from reporting further errors.
    }
  }

  template <detail::JoinKind Kind, class Rows, class KeyOf, class F>
  auto join_rows(const std::string& name, const Rows& table, KeyOf key_of, F combine) const {
    using Join = detail::TypedJoin<Kind, K, V, typename Rows::Key, typename Rows::Value, F>;
    return add_lookup<typename Join::Result>(table, Join::by_reference(name, key_of, combine));
  }

  template <class Result, class Rows>
  Stream<K, Result> add_lookup(const Rows& table, const detail::Join& join) const {
    const detail::Edge results =
        detail::add_lookup_join(*cursor_.graph, cursor_.edge, cursor_.edge_of(table.cursor()), join, Rows::lookup);
    return Stream<K, Result>(
        cursor_.at(results, {.by_key = cursor_.arrival.by_key && Rows::lookup != detail::Lookup::as_of}));
  }

  detail::Cursor cursor_;
};

namespace detail {

/// Returns the late records that the node at `lateness_filter` sends to `output`.
template <class K, class V>
Stream<K, Late<V>> late_records(const Cursor& lateness_filter, int output = 1) {
  const Cursor refused = lateness_filter.at({lateness_filter.edge.from, output}, lateness_filter.arrival);
  return Stream<K, Late<V>>(refused.then("late", [](const Record& record, const Outlet& outlet) {
    const RecordInfo& info = record.info;
    const Late<V> late{{std::string(info.origin.topic), info.origin.partition, info.origin.offset},
                       info.time,
                       info.watermark,
                       record.value_as<V>()};
    outlet.send({info, record.key, &late});
  }));
}

}  // namespace detail

/// The results `R` of an operator that takes records `V` in time order. It also gives access to the late records.
template <class K, class R, class V>
class WithLate : public Stream<K, R> {
 public:
  WithLate(const detail::Cursor& results, detail::Edge lateness_filter)
      : Stream<K, R>(results), lateness_filter_(lateness_filter) {}

  /// Returns the records that arrived behind their watermark, and therefore took no part. If this is never called, such
  /// records are counted, logged and dropped.
  [[nodiscard]] Stream<K, Late<V>> late() const {
    return detail::late_records<K, V>(this->cursor().at(lateness_filter_, {}));
  }

 private:
  detail::Edge lateness_filter_;
};

/// The result of joining two streams: a stream of `R`, which also gives access to the late records of both sides.
template <class K, class R, class Left, class Right>
class Joined : public Stream<K, R> {
 public:
  Joined(const detail::Cursor& results, std::array<detail::Edge, 2> sides) : Stream<K, R>(results), sides_(sides) {}

  /// Returns the left records that arrived behind their watermark, and therefore joined nothing. If this is never
  /// called, such records are counted, logged and dropped.
  [[nodiscard]] Stream<K, Late<Left>> late_left() const {
    return detail::late_records<K, Left>(this->cursor().at(sides_[0], {}));
  }
  /// Like `late_left`, for the right stream.
  [[nodiscard]] Stream<K, Late<Right>> late_right() const {
    return detail::late_records<K, Right>(this->cursor().at(sides_[1], {}));
  }

 private:
  std::array<detail::Edge, 2> sides_;
};

}  // namespace millrace
