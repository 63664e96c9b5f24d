#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <millrace/dsl/aggregates.hpp>
#include <millrace/dsl/results.hpp>
#include <millrace/dsl/typed_aggregator.hpp>
#include <millrace/engine/repartition.hpp>
#include <millrace/engine/windows/nodes.hpp>

namespace millrace {

/// Grouped records in windows, ready to be aggregated, more than once if need be.
///
/// Each aggregate has a name. Its store and its repartition topic are called after it, so keep it once state exists.
/// `sum`, `min`, `max` and `mean` work on what `of` returns, which takes the same forms as a `Stream`'s functions.
template <class K, class V, bool Final = true>
class Windowed {
 public:
  Windowed(detail::Cursor cursor, const Window& window, detail::Emit emit)
      : cursor_(std::move(cursor)), window_(window), emit_(emit) {}

  /// Also a result as soon as the watermark reaches a window's end, and a corrected one for each record after that.
  [[nodiscard]] Windowed<K, V, false> emit_on_time() const { return {cursor_, window_, detail::Emit::on_time}; }

  /// Also the running value of each window that has changed, once a commit.
  [[nodiscard]] Windowed<K, V, false> emit_updates() const { return {cursor_, window_, detail::Emit::updates}; }

  /// The records that no window takes. Unless this is called, they are counted, logged and dropped.
  [[nodiscard]] Stream<K, Late<V>> late() const {
    const detail::Cursor refused{cursor_.graph, {cursor_.edge.from, 1}, cursor_.partitioned};
    return Stream<K, Late<V>>(refused.then("late", [](const detail::Record& record, const detail::Outlet& outlet) {
      const RecordInfo& info = record.info;
      const Late<V> late{{std::string(info.origin.topic), info.origin.partition, info.origin.offset},
                         info.time,
                         info.watermark,
                         record.value_as<V>()};
      outlet.send({info, record.key, &late});
    }));
  }

  [[nodiscard]] Results<K, std::int64_t, Final> count(const std::string& name) const {
    return build<true>(
        "count", name, std::int64_t{0}, [](std::int64_t& count, const detail::Record&) { ++count; },
        [](std::int64_t& count, std::int64_t more) { count += more; }, std::identity());
  }

  template <class F = std::identity>
  [[nodiscard]] auto sum(const std::string& name, F of = {}) const {
    return add_up<Sum>("sum", name, of);
  }

  template <class F = std::identity>
  [[nodiscard]] auto mean(const std::string& name, F of = {}) const {
    return add_up<Mean>("mean", name, of);
  }

  template <class F = std::identity>
  [[nodiscard]] auto min(const std::string& name, F of = {}) const {
    return accumulate<Min<detail::ResultOf<F, K, V>>>("min", name, of);
  }

  template <class F = std::identity>
  [[nodiscard]] auto max(const std::string& name, F of = {}) const {
    return accumulate<Max<detail::ResultOf<F, K, V>>>("max", name, of);
  }

  /// Folds the values with `V combine(const V& so_far, const V& next)`, one by one in the order in which they arrive.
  /// It also joins two sessions, the earlier first.
  template <class F>
  [[nodiscard]] Results<K, V, Final> reduce(const std::string& name, F combine) const {
    static_assert(std::is_invocable_r_v<V, const F&, const V&, const V&>,
                  "reduce's function must take two of the stream's values and return one");
    const auto fold = [combine](std::optional<V>& so_far, const V& next) {
      so_far = so_far ? V(combine(*so_far, next)) : next;
    };
    return build<false>(
        "reduce", name, std::optional<V>(),
        [fold](std::optional<V>& so_far, const detail::Record& record) { fold(so_far, record.value_as<V>()); },
        [fold](std::optional<V>& so_far, const std::optional<V>& later) {
          if (later) fold(so_far, *later);
        },
        [](const std::optional<V>& so_far) { return so_far.value(); });
  }

  /// Starts each window with a copy of `initial`, and calls `void add(A&, const V&)` for each record in the order in
  /// which they arrive.
  ///
  /// With `void merge(A&, const A&)`, which sessions need, records are combined before a repartition and hopping
  /// windows share their work. The result must then not depend on order or grouping, and merging `initial` must change
  /// nothing.
  template <class A, class Add, class Merge = detail::NoMerge>
  [[nodiscard]] Results<K, A, Final> aggregate(const std::string& name, A initial, Add add, Merge merge = {}) const {
    constexpr bool merges = !std::is_same_v<Merge, detail::NoMerge>;
    static_assert(changes_in_place<Add, A, V>(),
                  "aggregate's add must be void(Accumulator&, const Value&), and change the accumulator in place");
    static_assert(!merges || changes_in_place<Merge, A, A>(),
                  "aggregate's merge must be void(Accumulator&, const Accumulator&), and change the first in place");
    return build<merges>(
        "aggregate", name, std::move(initial),
        [add](A& accumulator, const detail::Record& record) { add(accumulator, record.value_as<V>()); },
        std::move(merge), std::identity());
  }

  /// The same, with the functions as members of the accumulator: `add(const V&)`, optionally `merge(const A&)`, and
  /// optionally `result() const` if the result is not the accumulator itself.
  template <class A>
  [[nodiscard]] auto aggregate(const std::string& name) const {
    static_assert(
        requires(A accumulator, const V& value) { accumulator.add(value); },
        "this accumulator needs a member add(const Value&) for the stream's values");
    return accumulate<A>("aggregate", name, std::identity());
  }

 private:
  template <class F, class A, class From>
  static consteval bool changes_in_place() {
    return requires(const F& function, A& accumulator, const From& from) {
      { function(accumulator, from) } -> std::same_as<void>;
    };
  }

  template <template <class> class A, class F>
  auto add_up(const char* kind, const std::string& name, F of) const {
    static_assert(Summable<detail::ResultOf<F, K, V>>, "sum and mean need a function that returns a number");
    if constexpr (Summable<detail::ResultOf<F, K, V>>) {
      return accumulate<A<detail::ResultOf<F, K, V>>>(kind, name, of);
    } else {
      return count(name);  // Spares the user further errors.
    }
  }

  template <class A, class F>
  auto accumulate(const char* kind, const std::string& name, F of) const {
    const auto add = [of](A& accumulator, const detail::Record& record) {
      accumulator.add(detail::call_owned<K, V>(of, record));
    };
    const auto finish = [](const A& accumulator) {
      if constexpr (requires { accumulator.result(); }) {
        return accumulator.result();
      } else {
        return accumulator;
      }
    };
    if constexpr (requires(A accumulator, const A& other) { accumulator.merge(other); }) {
      return build<true>(
          kind, name, A(), add, [](A& accumulator, const A& other) { accumulator.merge(other); }, finish);
    } else {
      return build<false>(kind, name, A(), add, detail::NoMerge(), finish);
    }
  }

  template <bool Combines, class A, class Add, class Merge, class Finish>
  auto build(const char* kind, const std::string& name, A initial, Add add, Merge merge, Finish finish) const {
    using Aggregator = detail::TypedAggregator<K, A, Add, Merge, Finish>;
    const detail::WindowedAggregate aggregate{
        .name = name,
        .shape = window_.shape(),
        .emit = emit_,
        .aggregator = std::make_shared<Aggregator>(kind, Combines, std::move(initial), add, merge, finish),
        .takes_partials = Combines && !cursor_.partitioned};
    detail::Graph& graph = *cursor_.graph;
    detail::Edge input = cursor_.edge;
    if constexpr (Combines) {
      if (!cursor_.partitioned) input = detail::add_combining_repartition(graph, input, aggregate);
    } else if (!cursor_.partitioned) {
      input = detail::add_repartition(graph, input, name, detail::object_type<K>(), detail::object_type<V>());
    }
    return Results<K, typename Aggregator::Result, Final>({cursor_.graph, add_windows(graph, input, aggregate), true});
  }

  detail::Cursor cursor_;
  Window window_;
  detail::Emit emit_;
};

/// Records grouped by keys `K`.
template <class K, class V>
class Grouped {
 public:
  explicit Grouped(detail::Cursor cursor) : cursor_(std::move(cursor)) {}

  /// Puts each key's records in windows of event time. Each window gives one result, when it closes.
  [[nodiscard]] Windowed<K, V> window(const Window& window) const {
    const detail::Edge admitted = detail::add_admission(*cursor_.graph, cursor_.edge, window);
    return {{cursor_.graph, admitted, cursor_.partitioned}, window, detail::Emit::final};
  }

 private:
  detail::Cursor cursor_;
};

}  // namespace millrace
