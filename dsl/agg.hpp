#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include <millrace/codec/reflect/bytes.hpp>
#include <millrace/dsl/aggregate_function.hpp>

namespace millrace {
namespace detail {

/// `T` if that is an optional, and otherwise an optional `T`.
template <class T>
using OptionalOf = std::conditional_t<instance_of<T, std::optional>, T, std::optional<T>>;

/// A built-in aggregate whose key and value types are not yet known. `for_records<K, V>()` returns its
/// `AggregateFunction`. With `NeedsRecord`, it has no result for no records.
template <class Bind, bool NeedsRecord = false>
struct Aggregate {
  template <class K, class V>
  [[nodiscard]] auto for_records() const {
    return bind.template operator()<K, V>();
  }

  /// Returns the same aggregate over only the records for which `keep` returns true. If it has no result for no
  /// records, as `min` has not, its result becomes a `std::optional`.
  template <class F>
  [[nodiscard]] auto where(F keep) const;

  Bind bind;
};

template <class Bind>
Aggregate(Bind) -> Aggregate<Bind>;

template <class Bind>
Aggregate<Bind, true> needing_a_record(Aggregate<Bind> aggregate) {
  return {std::move(aggregate.bind)};
}

/// Returns the function with a result that is empty until a record has been added.
template <class Function>
auto or_empty(const Function& function) {
  using A = std::pair<typename Function::Accumulator, bool>;
  const auto add = [=](A& all, const Record& record) {
    function.add(all.first, record);
    all.second = true;
  };
  const auto merge = [=](A& all, const A& other) {
    function.merge(all.first, other.first);
    all.second |= other.second;
  };
  const auto finish = [=](const A& all) {
    return all.second ? OptionalOf<typename Function::Result>(function.finish(all.first)) : std::nullopt;
  };
  return make_aggregate_function<true>(function.kind, A(function.initial, false), add, merge, finish,
                                       function.collections);
}

template <class K, class V, class Function, class F>
auto only_where(const Function& function, F keep) {
  require_predicate<F, K, V>();
  const auto add = [=](typename Function::Accumulator& accumulator, const Record& record) {
    if (call<K, V>(keep, record)) function.add(accumulator, record);
  };
  return make_aggregate_function<true>(function.kind, function.initial, add, function.merge, function.finish,
                                       function.collections);
}

template <class Bind, bool NeedsRecord>
template <class F>
auto Aggregate<Bind, NeedsRecord>::where(F keep) const {
  return detail::Aggregate{[all = *this, keep]<class K, class V>() {
    if constexpr (NeedsRecord) {
      return only_where<K, V>(or_empty(all.template for_records<K, V>()), keep);
    } else {
      return only_where<K, V>(all.template for_records<K, V>(), keep);
    }
  }};
}

/// A record's time and its encoded origin. Comparing these gives records an order that does not depend on how they
/// arrive.
using OrderKey = std::pair<Time, Bytes>;
[[nodiscard]] OrderKey order_key_of(const RecordInfo& info);

/// Returns the aggregate function for an accumulator whose `add` takes the result of `of`.
template <class A, class K, class V, class F>
auto function_over_values(const char* kind, const F& of) {
  return function_from_members<A>(
      kind, [of](A& accumulator, const Record& record) { accumulator.add(call_owned<K, V>(of, record)); });
}

template <template <class> class A, class F>
auto add_up(const char* kind, F of) {
  return Aggregate{[=]<class K, class V>() {
    static_assert(Summable<ResultOf<F, K, V>>, "sum and mean need a function that returns a number");
    if constexpr (Summable<ResultOf<F, K, V>>) {
      return function_over_values<A<ResultOf<F, K, V>>, K, V>(kind, of);
    } else {
      return function_over_values<A<int>, K, V>(kind, [](const V&) { return 0; });  // Avoids further errors.
    }
  }};
}

template <bool Last, class F>
auto first_or_last(F of) {
  return needing_a_record(Aggregate{[=]<class K, class V>() {
    using A = std::optional<std::pair<OrderKey, ResultOf<F, K, V>>>;
    const auto beats = [](const auto& one, const auto& other) { return Last ? other < one : one < other; };
    const auto add = [=](A& kept, const Record& record) {
      if (kept && beats(kept->first.first, record.info.time)) return;
      OrderKey order_key = order_key_of(record.info);
      if (!kept || beats(order_key, kept->first)) kept.emplace(std::move(order_key), call_owned<K, V>(of, record));
    };
    const auto merge = [=](A& kept, const A& other) {
      if (other && (!kept || beats(other->first, kept->first))) kept = other;
    };
    return make_aggregate_function<true>(Last ? "last" : "first", A(), add, merge,
                                         [](const A& kept) { return kept.value().second; });
  }});
}

/// Whether a record would leave the accumulator of `first` or `last` as it is. The accumulator must not be empty.
template <bool Last, class T>
bool loses_to_kept(const void* accumulator, const Record& record) {
  const OrderKey& kept = as<std::optional<std::pair<OrderKey, T>>>(accumulator).value().first;
  if (kept.first != record.info.time) return Last == (record.info.time < kept.first);
  return Last ? !(kept < order_key_of(record.info)) : !(order_key_of(record.info) < kept);
}

/// The accumulator of `count_distinct`. It is stored as a plain set.
template <class T>
struct DistinctValues : std::set<T, NanLast> {
  /// See `Collection::spilled_count`.
  std::int64_t spilled = 0;
};

template <class Set>
Collections spillable_set() {
  if (!compares_as_bytes(type_of<typename Set::value_type>())) return {};
  return {{.objects = &object_type<Set>(),
           .spilled_count = [](void* set) -> std::int64_t& { return as<Set>(set).spilled; }}};
}

template <class List, class Merge>
Collections spillable_list(Merge merge, std::size_t most_kept = 0) {
  return {{.objects = &object_type<List>(),
           .merge = [merge](void* list, const void* other) { merge(as<List>(list), as<List>(other)); },
           .most_kept = most_kept}};
}

template <bool Highest, class Score, class F>
auto best_k(std::size_t k, Score score, F of) {
  const char* const kind = Highest ? "top_k" : "bottom_k";
  if (k == 0) throw SetupError(std::string(kind) + " needs a k of at least 1");
  return Aggregate{[=]<class K, class V>() {
    using Points = ResultOf<Score, K, V>;
    using T = ResultOf<F, K, V>;
    using Scored = std::tuple<Points, OrderKey, T>;
    using A = std::vector<Scored>;
    const auto is_worse = [](const Points& one, const Points& other) {
      if (is_missing(one) || is_missing(other)) return !is_missing(other);
      return Highest ? is_less(unwrapped(one), unwrapped(other)) : is_less(unwrapped(other), unwrapped(one));
    };
    const auto ranks_before = [=](const Scored& one, const Scored& other) {
      return is_worse(get<0>(other), get<0>(one)) ||
             (!is_worse(get<0>(one), get<0>(other)) && get<1>(one) < get<1>(other));
    };
    const auto add = [=](A& top, const Record& record) {
      const Points& points = call_owned<K, V>(score, record);
      if (top.size() == k && is_worse(points, get<0>(top.back()))) return;
      Scored next{points, order_key_of(record.info), call_owned<K, V>(of, record)};
      const auto place = std::lower_bound(top.begin(), top.end(), next, ranks_before);
      top.insert(place, std::move(next));
      if (top.size() > k) top.resize(k);
    };
    const auto merge = [=](A& top, const A& other) {
      const auto added = top.insert(top.end(), other.begin(), other.end());
      if (!std::is_sorted(added, top.end(), ranks_before)) std::stable_sort(added, top.end(), ranks_before);
      std::inplace_merge(top.begin(), added, top.end(), ranks_before);
      if (top.size() > k) top.resize(k);
    };
    const auto finish = [](const A& top) {
      std::vector<T> values;
      values.reserve(top.size());
      for (const Scored& each : top) values.push_back(get<2>(each));
      return values;
    };
    return make_aggregate_function<true>(kind, A(), add, merge, finish, spillable_list<A>(merge, k));
  }};
}

/// Describes `Result{values...}` with the value at `Place` replaced, so that `NarrowedBy` can test it.
template <class Result, std::size_t Place, class Indices, class... Values>
struct BracedWith;

template <class Result, std::size_t Place, std::size_t... I, class... Values>
struct BracedWith<Result, Place, std::index_sequence<I...>, Values...> {
  template <class P>
  static constexpr bool takes = requires { Result{std::declval<std::conditional_t<I == Place, P, Values>>()...}; };
};

template <class Result, class... Parts, std::size_t... I>
auto all_of(std::index_sequence<I...> /*indices*/, const Parts&... parts) {
  using A = std::tuple<typename Parts::Accumulator...>;
  const auto add = [=](A& all, const Record& record) { (parts.add(std::get<I>(all), record), ...); };
  const auto merge = [=](A& all, const A& other) { (parts.merge(std::get<I>(all), std::get<I>(other)), ...); };
  // Braces refuse most narrowing, but not into a member that is an optional or a pair.
  constexpr bool fits = requires { Result{std::declval<typename Parts::Result>()...}; } &&
                        !(NarrowedBy<BracedWith<Result, I, std::index_sequence<I...>, typename Parts::Result...>,
                                     typename Parts::Result> ||
                          ...);
  static_assert(fits,
                "all<Struct> needs a member for each aggregate, in order, that holds its result without narrowing");
  const auto finish = [=](const A& all) {
    if constexpr (fits) {
      return Result{parts.finish(std::get<I>(all))...};
    } else {
      return Result();
    }
  };
  A initial(parts.initial...);
  Collections collections;
  const auto add_collections = [&](const Collections& own, std::size_t offset) {
    for (const Collection& collection : own) collections.emplace_back(collection).offset += offset;
  };
  (add_collections(parts.collections, field_at(initial, std::get<I>(initial)).offset), ...);
  return make_aggregate_function<true>("aggregate", std::move(initial), add, merge, finish, std::move(collections));
}

}  // namespace detail

/// The built-in aggregates, to pass to `aggregate(name, ...)`. Each works on the result of `of`, which takes the same
/// forms as a function of a `Stream`. Without `of`, it works on the value itself. All of them can be merged, and none
/// depends on the order in which records arrive.
namespace agg {

/// Counts the records, as a `std::int64_t`.
[[nodiscard]] inline auto count() {
  return detail::Aggregate{[]<class K, class V>() {
    return detail::make_aggregate_function<true>(
        "count", std::int64_t{0}, [](std::int64_t& count, const detail::Record&) { ++count; },
        [](std::int64_t& count, std::int64_t more) { count += more; }, std::identity());
  }};
}

/// Sums integers into a `std::int64_t`, or floating-point values into a `double`. See `Sum`.
template <class F = std::identity>
[[nodiscard]] auto sum(F of = {}) {
  return detail::add_up<Sum>("sum", of);
}

/// Computes the mean, as a `double`.
template <class F = std::identity>
[[nodiscard]] auto mean(F of = {}) {
  return detail::needing_a_record(detail::add_up<Mean>("mean", of));
}

/// Finds the least value, by `<`.
template <class F = std::identity>
[[nodiscard]] auto min(F of = {}) {
  return detail::needing_a_record(detail::Aggregate{[=]<class K, class V>() {
    return detail::function_over_values<Min<detail::ResultOf<F, K, V>>, K, V>("min", of);
  }});
}

/// Finds the greatest value, by `<`.
template <class F = std::identity>
[[nodiscard]] auto max(F of = {}) {
  return detail::needing_a_record(detail::Aggregate{[=]<class K, class V>() {
    return detail::function_over_values<Max<detail::ResultOf<F, K, V>>, K, V>("max", of);
  }});
}

/// Takes the value of the record with the earliest event time. A tie goes to the earliest origin.
template <class F = std::identity>
[[nodiscard]] auto first(F of = {}) {
  return detail::first_or_last<false>(of);
}

/// Takes the value of the record with the latest event time. A tie goes to the latest origin.
template <class F = std::identity>
[[nodiscard]] auto last(F of = {}) {
  return detail::first_or_last<true>(of);
}

/// Collects the values of the `k` records with the highest `score` into a vector, highest first. Among equal scores,
/// the earlier record comes first.
template <class Score = std::identity, class F = std::identity>
[[nodiscard]] auto top_k(std::size_t k, Score score = {}, F of = {}) {
  return detail::best_k<true>(k, score, of);
}

/// Like `top_k`, for the lowest scores, lowest first.
template <class Score = std::identity, class F = std::identity>
[[nodiscard]] auto bottom_k(std::size_t k, Score score = {}, F of = {}) {
  return detail::best_k<false>(k, score, of);
}

/// Counts the distinct values. The count is exact, so the aggregate stores every distinct value.
template <class F = std::identity>
[[nodiscard]] auto count_distinct(F of = {}) {
  return detail::Aggregate{[=]<class K, class V>() {
    using A = detail::DistinctValues<detail::ResultOf<F, K, V>>;
    const auto add = [=](A& seen, const detail::Record& record) { seen.insert(detail::call_owned<K, V>(of, record)); };
    const auto merge = [](A& seen, const A& other) { seen.insert(other.begin(), other.end()); };
    const auto finish = [](const A& seen) { return static_cast<std::int64_t>(seen.size()) + seen.spilled; };
    return detail::make_aggregate_function<true>("count_distinct", A(), add, merge, finish, detail::spillable_set<A>());
  }};
}

/// Collects the values of all records into a vector, ordered by event time and then by origin.
template <class F = std::identity>
[[nodiscard]] auto collect(F of = {}) {
  return detail::Aggregate{[=]<class K, class V>() {
    using T = detail::ResultOf<F, K, V>;
    using A = std::vector<std::pair<detail::OrderKey, T>>;
    const auto add = [=](A& all, const detail::Record& record) {
      all.emplace_back(detail::order_key_of(record.info), detail::call_owned<K, V>(of, record));
    };
    const auto merge = [](A& all, const A& other) { all.insert(all.end(), other.begin(), other.end()); };
    const auto finish = [](A all) {
      std::ranges::stable_sort(all, {}, &A::value_type::first);
      std::vector<T> values;
      values.reserve(all.size());
      for (auto& each : all) values.push_back(std::move(each.second));
      return values;
    };
    return detail::make_aggregate_function<true>("collect", A(), add, merge, finish, detail::spillable_list<A>(merge));
  }};
}

/// Computes several aggregates in one pass. The result is a tuple of their results. With `all<Struct>(...)`, it is a
/// `Struct` whose members take those results in order.
template <class Struct = void, class... Binds, bool... NeedRecords>
[[nodiscard]] auto all(const detail::Aggregate<Binds, NeedRecords>&... parts) {
  auto bind = [=]<class K, class V>() {
    using Tuple = std::tuple<typename decltype(parts.template for_records<K, V>())::Result...>;
    return detail::all_of<std::conditional_t<std::is_void_v<Struct>, Tuple, Struct>>(
        std::index_sequence_for<Binds...>(), parts.template for_records<K, V>()...);
  };
  return detail::Aggregate<decltype(bind), (NeedRecords || ...)>{std::move(bind)};
}

}  // namespace agg
}  // namespace millrace
