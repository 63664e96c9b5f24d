#pragma once

#include <optional>
#include <string>
#include <tuple>

#include <millrace/dsl/over.hpp>
#include <millrace/dsl/pattern.hpp>
#include <millrace/dsl/statistics.hpp>
#include <millrace/dsl/table.hpp>
#include <millrace/dsl/windowed.hpp>

namespace millrace {

/// The value of a record after `cogroup`. It has one optional for each input stream, and only the one for the record's
/// own stream is filled.
template <class... Vs>
using OneOf = std::tuple<std::optional<Vs>...>;

/// Builds the `add` function for an aggregate of a cogroup. Pass one `void add(A&, const V&)` for each stream, in the
/// order of the streams.
template <class... Adds>
[[nodiscard]] auto each(Adds... adds) {
  return [adds...]<class A, class... Vs>(A& accumulator, const OneOf<Vs...>& value) -> void {
    static_assert(sizeof...(Vs) == sizeof...(Adds), "each() needs one function for each stream of the cogroup");
    if constexpr (sizeof...(Vs) == sizeof...(Adds)) {
      static_assert((detail::ChangesInPlace<Adds, A, Vs> && ...),
                    "aggregate's add must be void(Accumulator&, const Value&), and change the accumulator in place");
      (detail::refuse_narrowing<Adds, A, const Vs>(), ...);
      std::apply([&](const auto&... places) { ((places ? adds(accumulator, *places) : void()), ...); }, value);
    }
  };
}

/// A stream that has been grouped by keys `K`, ready for aggregation. Call an aggregate such as `count` to get a
/// `StoredTable` that changes with every record. Or call `window` first, to get one result for each key and window.
template <class K, class V>
class Grouped : public detail::Aggregating<Grouped<K, V>, K, V> {
 public:
  explicit Grouped(const detail::Cursor& cursor, bool ordered = false) : cursor_(cursor), ordered_(ordered) {}

  /// Assigns each key's records to windows of event time. By default, each window emits one result, when it closes.
  [[nodiscard]] Windowed<K, V> window(const Window& window) const {
    const detail::Edge on_time = detail::add_lateness_filter(*cursor_.graph, cursor_.edge, window);
    return {cursor_.at(on_time, cursor_.arrival), window, detail::Emit::final, ordered_};
  }

  /// Gives each record a past, such as `preceding(30 * 24h)`, ready for aggregation. Records are taken in time order.
  [[nodiscard]] Over<K, V> over(const OverFrame& frame) const { return {cursor_, frame}; }

  /// Passes each record on in time order, as an `OverResult` with the value of the key's record `distance` places
  /// before it, or with what `of` returns for that record. That is a `std::optional`, which is empty if there is no
  /// such record.
  template <class F = std::identity>
  [[nodiscard]] auto lag(const std::string& name, F of = {}, int distance = 1) const {
    if (distance < 1) throw SetupError("lag needs a distance of at least 1");
    return over(last_records(std::int64_t{distance} + 1)).aggregate(name, detail::lagged(of, distance));
  }

  /// Finds the pattern in each key's records, which are taken in time order.
  [[nodiscard]] Matches<K, V> match(const std::string& name, const Pattern<V>& pattern) const {
    const auto [matches, on_time] = detail::add_pattern<K>(cursor_, name, pattern, detail::match_of<V>);
    return {matches, on_time};
  }

  /// Emits a key's last value once the key has had no record for `span` of event time.
  [[nodiscard]] WithLate<K, V, V> silent_for(const std::string& name, Duration span) const {
    detail::check_duration("the span of silent_for", span, Duration(1));
    const auto [silences, on_time] =
        detail::add_pattern<K>(cursor_, name, Pattern<V>("last").not_followed_by("another").within(span),
                               [](const detail::Captures& match) -> V { return MatchSoFar<V>(match)["last"].front(); });
    return {silences, on_time};
  }

  /// These return a table with the value of each key's earliest or latest record, by event time and then by origin, or
  /// with what `of` returns for it. A row changes only when another record takes that place.
  template <class F = std::identity>
  auto first(const std::string& name, F of = {}) const {
    return build(name, agg::first(of).template for_records<K, V>(),
                 detail::loses_to_kept<false, detail::ResultOf<F, K, V>>);
  }
  template <class F = std::identity>
  auto last(const std::string& name, F of = {}) const {
    return build(name, agg::last(of).template for_records<K, V>(),
                 detail::loses_to_kept<true, detail::ResultOf<F, K, V>>);
  }

  /// Makes the aggregates of this group take each key's records in time order. See `Stream::in_time_order`.
  [[nodiscard]] Grouped in_time_order() const {
    std::ignore = detail::type_of<V>();
    return Grouped(cursor_, true);
  }

  /// Combines this group with others, so that one aggregate takes the records of all of them. Use `each` to build its
  /// `add` function.
  template <class... Ks, class... Vs>
  [[nodiscard]] Grouped<K, OneOf<V, Vs...>> cogroup(const Grouped<Ks, Vs>&... others) const {
    static_assert((std::is_same_v<K, Ks> && ...), "the groups of a cogroup need the same key type");
    using Value = OneOf<V, Vs...>;
    const detail::Edge merged = [&]<std::size_t... I>(std::index_sequence<I...>) {
      return cursor_.graph->add_merge(
          {placed<Value, 0>().edge, cursor_.edge_of(others.template placed<Value, I + 1>())...});
    }(std::index_sequence_for<Vs...>());
    return Grouped<K, Value>(cursor_.at(merged, {}), (ordered_ || ... || others.ordered_));
  }

 private:
  friend detail::Aggregating<Grouped, K, V>;
  template <class, class>
  friend class Grouped;

  template <class Value, std::size_t Place>
  detail::Cursor placed() const {
    return cursor_.then("cogroup", [](const detail::Record& record, const detail::Outlet& outlet) {
      Value value;
      std::get<Place>(value).emplace(record.value_as<V>());
      outlet.send({record.info, record.key, &value});
    });
  }

  template <class Function>
  auto build(const std::string& name, Function function,
             bool (*ignores)(const void*, const detail::Record&) = nullptr) const {
    const auto fold = [add = function.add](void* accumulator, const detail::Record& record, std::int64_t& rows) {
      add(detail::as<typename Function::Accumulator>(accumulator), record);
      rows = 1;
    };
    detail::TableFold described =
        detail::table_fold<K, V>(function.kind, name, std::move(function.initial), fold, function.finish);
    described.collections = std::move(function.collections);
    described.ignores = ignores;
    const detail::Edge rows = detail::add_fold(*cursor_.graph, cursor_.by_key<K, V>(name), described);
    if (ordered_) cursor_.graph->operator_at(rows).ordering = detail::Ordering::always;
    return StoredTable<K, typename Function::Result>(cursor_.keyed_at(rows));
  }

  detail::Cursor cursor_;
  bool ordered_;
};

}  // namespace millrace
