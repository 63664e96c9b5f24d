#pragma once

#include <optional>
#include <string>
#include <tuple>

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
  auto build(const std::string& name, Function function) const {
    const auto fold = [add = function.add](void* accumulator, const detail::Record& record, std::int64_t& rows) {
      add(detail::as<typename Function::Accumulator>(accumulator), record);
      rows = 1;
    };
    detail::TableFold described =
        detail::table_fold<K, V>(function.kind, name, std::move(function.initial), fold, function.finish);
    described.collections = std::move(function.collections);
    const detail::Edge rows = detail::add_fold(*cursor_.graph, cursor_.by_key<K, V>(name), described);
    if (ordered_) cursor_.graph->operator_at(rows).ordering = detail::Ordering::always;
    return StoredTable<K, typename Function::Result>(cursor_.keyed_at(rows));
  }

  detail::Cursor cursor_;
  bool ordered_;
};

}  // namespace millrace
