#pragma once

#include <optional>
#include <string>

#include <millrace/dsl/agg.hpp>

namespace millrace::detail {

/// Describes the call of an accumulator's `add`, so that `NarrowedBy` can test it.
template <class A>
struct AddTo {
  template <class P>
  static constexpr bool takes = requires(A& accumulator, P probe) { accumulator.add({probe}); };
};

/// The aggregate functions that `Grouped`, `Windowed` and `Over` share, for records with keys `K` and values `V`. Each
/// function adds its aggregate to the topology by calling `Self::build(name, function)`.
///
/// Every aggregate takes a name. Its store and its repartition topic are named after it, so do not change the name once
/// state exists.
template <class Self, class K, class V>
class Aggregating {
 public:
  /// Computes one of the built-in aggregates in `millrace::agg`.
  template <class Bind, bool NeedsRecord>
  auto aggregate(const std::string& name, const Aggregate<Bind, NeedsRecord>& aggregate) const {
    return finish_with(name, aggregate.template for_records<K, V>());
  }

  /// Counts the records.
  auto count(const std::string& name) const { return aggregate(name, agg::count()); }

  /// Sums the values, or what `of` returns for each record.
  template <class F = std::identity>
  auto sum(const std::string& name, F of = {}) const {
    return aggregate(name, agg::sum(of));
  }

  /// Computes the mean of the values, or of what `of` returns for each record.
  template <class F = std::identity>
  auto mean(const std::string& name, F of = {}) const {
    return aggregate(name, agg::mean(of));
  }

  /// Finds the least of the values, or of what `of` returns for each record.
  template <class F = std::identity>
  auto min(const std::string& name, F of = {}) const {
    return aggregate(name, agg::min(of));
  }

  /// Finds the greatest of the values, or of what `of` returns for each record.
  template <class F = std::identity>
  auto max(const std::string& name, F of = {}) const {
    return aggregate(name, agg::max(of));
  }

  /// Folds the values with `V combine(const V& so_far, const V& next)`, in the order in which they arrive. `combine` is
  /// also used to merge two sessions or two parts of a sliding window, with the earlier one as its first argument.
  template <class F>
  auto reduce(const std::string& name, F combine) const {
    static_assert(std::is_invocable_r_v<V, const F&, const V&, const V&>,
                  "reduce's function must take two of the stream's values and return one");
    refuse_narrowing<F, const V, const V>();
    refuse_narrowed_result<std::invoke_result_t<const F&, const V&, const V&>, V>();
    const auto fold = [combine](std::optional<V>& so_far, const V& next) {
      so_far = so_far ? V(combine(*so_far, next)) : next;
    };
    return finish_with(
        name, make_aggregate_function<false>(
                  "reduce", std::optional<V>(),
                  [fold](std::optional<V>& so_far, const Record& record) { fold(so_far, record.value_as<V>()); },
                  [fold](std::optional<V>& so_far, const std::optional<V>& later) {
                    if (later) fold(so_far, *later);
                  },
                  [](const std::optional<V>& so_far) { return so_far.value(); }));
  }

  /// An aggregate of your own. It starts with a copy of `initial`, and calls `void add(A&, const V&)` for each record,
  /// in the order in which they arrive.
  ///
  /// `void merge(A&, const A&)` is optional, except for session and sliding windows. It lets windows combine records
  /// before a repartition, and lets hopping windows share their work. If you pass it, the result must not depend on the
  /// order or grouping of the records, and merging `initial` must change nothing.
  template <class A, class Add, class Merge = NoMerge>
  auto aggregate(const std::string& name, A initial, Add add, Merge merge = {}) const {
    constexpr bool merges = !std::is_same_v<Merge, NoMerge>;
    static_assert(ChangesInPlace<Add, A, V>,
                  "aggregate's add must be void(Accumulator&, const Value&), and change the accumulator in place");
    static_assert(!merges || ChangesInPlace<Merge, A, A>,
                  "aggregate's merge must be void(Accumulator&, const Accumulator&), and change the first in place");
    refuse_narrowing<Add, A, const V>();
    refuse_narrowing<Merge, A, const A>();
    return finish_with(name,
                       make_aggregate_function<merges>(
                           "aggregate", std::move(initial),
                           [add](A& accumulator, const Record& record) { add(accumulator, record.value_as<V>()); },
                           std::move(merge), std::identity()));
  }

  /// An aggregate of your own, whose functions are members of the accumulator `A`. It needs `add(const V&)`. It may
  /// have `merge(const A&)`, and `result() const` if the result is not the accumulator itself.
  template <class A>
  auto aggregate(const std::string& name) const {
    static_assert(
        requires(A accumulator, const V& value) { accumulator.add(value); },
        "this accumulator needs a member add(const Value&) for the stream's values");
    refuse_narrowed_parameter<NarrowedBy<AddTo<A>, V>, A, V>();
    return finish_with(name, function_over_values<A, K, V>("aggregate", std::identity()));
  }

 private:
  friend Self;
  Aggregating() = default;

  template <class Function>
  auto finish_with(const std::string& name, Function&& function) const {
    return static_cast<const Self&>(*this).build(name, std::forward<Function>(function));
  }
};

}  // namespace millrace::detail
