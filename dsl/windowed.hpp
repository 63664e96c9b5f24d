#pragma once

#include <memory>
#include <string>

#include <millrace/dsl/aggregating.hpp>
#include <millrace/dsl/results.hpp>
#include <millrace/dsl/typed_aggregator.hpp>

namespace millrace {

/// Grouped records in windows, ready to be aggregated, more than once if need be. Each aggregate gives `Results`.
template <class K, class V, bool Final = true>
class Windowed : public detail::Aggregating<Windowed<K, V, Final>, K, V> {
 public:
  Windowed(const detail::Cursor& cursor, const Window& window, detail::Emit emit, bool ordered)
      : cursor_(cursor), window_(window), emit_(emit), ordered_(ordered) {}

  /// Also a result as soon as the watermark reaches a window's end, and a corrected one for each record after that.
  [[nodiscard]] Windowed<K, V, false> emit_on_time() const {
    return {cursor_, window_, detail::Emit::on_time, ordered_};
  }

  /// Also the running value of each window that has changed, once a commit.
  [[nodiscard]] Windowed<K, V, false> emit_updates() const {
    return {cursor_, window_, detail::Emit::updates, ordered_};
  }

  /// The records that no window takes. Unless this is called, they are counted, logged and dropped.
  [[nodiscard]] Stream<K, Late<V>> late() const { return detail::late_records<K, V>(cursor_); }

 private:
  friend detail::Aggregating<Windowed, K, V>;

  template <class Recipe>
  auto build(const std::string& name, Recipe recipe) const {
    using Result = typename Recipe::Result;
    const bool combines = Recipe::combines && !ordered_;
    const detail::WindowedAggregate aggregate{
        .name = name,
        .shape = window_.shape(),
        .emit = emit_,
        .aggregator = std::make_shared<detail::TypedAggregator<K, Recipe>>(std::move(recipe), combines),

        .types = typeid(WindowResult<K, Result>)};
    detail::Graph& graph = *cursor_.graph;
    detail::Edge input;
    if (combines) {
      input = detail::add_combining_repartition(graph, cursor_.edge, aggregate);
    } else if constexpr (!Recipe::combines || Described<V>) {  // Values that are combined need no codec.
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
