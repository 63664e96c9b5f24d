#pragma once

#include <memory>
#include <string>

#include <millrace/dsl/aggregating.hpp>
#include <millrace/dsl/results.hpp>
#include <millrace/dsl/typed_aggregator.hpp>

namespace millrace {

/// Grouped records that have been assigned to windows, as `Grouped::window` returns them. Call an aggregate such as
/// `count` or `sum` to get `Results`. The same windows can be aggregated more than once.
template <class K, class V, bool Final = true>
class Windowed : public detail::Aggregating<Windowed<K, V, Final>, K, V> {
 public:
  Windowed(const detail::Cursor& cursor, const Window& window, detail::Emit emit, bool ordered)
      : cursor_(cursor), window_(window), emit_(emit), ordered_(ordered) {}

  /// Emits results before the final one: the first as soon as the watermark reaches the window's end, and a corrected
  /// one for each record that the window accepts after that.
  [[nodiscard]] Windowed<K, V, false> emit_on_time() const {
    return {cursor_, window_, detail::Emit::on_time, ordered_};
  }

  /// Emits results before the final one: at each commit, the running value of every window that has changed.
  [[nodiscard]] Windowed<K, V, false> emit_updates() const {
    return {cursor_, window_, detail::Emit::updates, ordered_};
  }

  /// These take the value of each window's earliest or latest record, or what `of` returns for it.
  template <class F = std::identity>
  auto first(const std::string& name, F of = {}) const {
    return this->aggregate(name, agg::first(of));
  }
  template <class F = std::identity>
  auto last(const std::string& name, F of = {}) const {
    return this->aggregate(name, agg::last(of));
  }

  /// Returns the records that arrived too late for every window. If this is never called, such records are counted,
  /// logged and dropped.
  [[nodiscard]] Stream<K, Late<V>> late() const { return detail::late_records<K, V>(cursor_); }

 private:
  friend detail::Aggregating<Windowed, K, V>;

  template <class Function>
  auto build(const std::string& name, Function function) const {
    using Result = typename Function::Result;
    const bool combines = Function::combines && !ordered_;
    const detail::WindowedAggregate aggregate{
        .name = name,
        .shape = window_.shape(),
        .emit = emit_,
        .aggregator = std::make_shared<detail::TypedAggregator<K, Function>>(std::move(function), combines),

        .types = typeid(WindowResult<K, Result>)};
    detail::Graph& graph = *cursor_.graph;
    detail::Edge input;
    if (combines) {
      input = detail::add_combining_repartition(graph, cursor_.edge, aggregate);
    } else if constexpr (!Function::combines || Described<V>) {  // Values that are combined need no codec.
      input = cursor_.by_key<K, V>(name);
      if (ordered_) {
        input = detail::add_time_order(graph, input, name + "-queue", detail::object_type<K>(),
                                       detail::object_type<V>(), false);
      }
    }
    return Results<K, Result, Final>(cursor_.keyed_at(add_windows(graph, input, aggregate)));
  }

  detail::Cursor cursor_;
  Window window_;
  detail::Emit emit_;
  bool ordered_;
};

}  // namespace millrace
