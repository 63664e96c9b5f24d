#pragma once

#include <memory>
#include <optional>
#include <string>
#include <tuple>

#include <millrace/dsl/aggregating.hpp>
#include <millrace/dsl/stream.hpp>
#include <millrace/engine/operators/over/over.hpp>

namespace millrace {

/// A record's value, with the result of an aggregate over the record's past.
template <class V, class R>
struct OverResult {
  BOOST_HANA_DEFINE_STRUCT(OverResult, (V, record), (R, value));
};

namespace detail {

template <class K, class V, class Function>
OverAggregate describe_over(const std::string& name, const OverFrame& frame, const Function& function) {
  using A = typename Function::Accumulator;
  using R = typename Function::Result;
  using Stored = std::tuple<FrameState, A, R>;
  const auto send_latest = [](const Outlet& outlet, const RecordInfo& info, const void* key, const void* stored) {
    outlet.send({info, key, &std::get<2>(as<Stored>(stored))});
  };
  OverAggregate over{
      .name = name,
      .kind = function.kind,
      .frame = frame,
      .values = &object_type<V>(),
      .accumulators = std::make_shared<ObjectTypeOf<A>>(function.initial),
      .rows = {&object_type<K>(), std::make_shared<ObjectTypeOf<Stored>>(Stored(FrameState(), function.initial, R())),
               send_latest, &type_of<R>()},
      .types = typeid(std::pair<K, R>),
      .collections = function.collections,
      .add = [add = function.add](void* accumulator, const Record& record) { add(as<A>(accumulator), record); },
      .finish = [finish = function.finish](const void* all, void* result) { as<R>(result) = finish(as<A>(all)); },
      .send =
          [](const Outlet& outlet, const Record& record, const void* result) {
            const OverResult<V, R> both{record.value_as<V>(), as<R>(result)};
            outlet.send({record.info, record.key, &both});
          }};
  if constexpr (Function::merges)
    over.merge = [merge = function.merge](void* earlier, const void* later) { merge(as<A>(earlier), as<A>(later)); };
  return over;
}

/// Returns the aggregate that gives the first value of `distance + 1` records, or nothing if there are fewer.
template <class F>
auto lagged(F of, std::int64_t distance) {
  return Aggregate{[=]<class K, class V>() {
    using T = ResultOf<F, K, V>;
    using A = std::pair<std::int64_t, T>;
    const auto add = [=](A& first, const Record& record) {
      if (first.first++ == 0) first.second = call_owned<K, V>(of, record);
    };
    const auto merge = [](A& first, const A& later) {
      if (first.first == 0) first.second = later.second;
      first.first += later.first;
    };
    const auto finish = [=](const A& first) {
      return first.first > distance ? OptionalOf<T>(first.second) : std::nullopt;
    };
    return make_aggregate_function<false>("lag", A(), add, merge, finish);
  }};
}

}  // namespace detail

/// Grouped records, each with its past, as `Grouped::over` returns them. Call an aggregate such as `sum` to get a
/// stream with one `OverResult` for each record. Unless the frame is the whole history, the aggregate must be able to
/// merge. `merge` is given the earlier records first.
template <class K, class V>
class Over : public detail::Aggregating<Over<K, V>, K, V> {
 public:
  Over(const detail::Cursor& records, const OverFrame& frame)
      : on_time_(records.at(detail::add_lateness_filter(*records.graph, records.edge), records.arrival)),
        frame_(frame) {}

 private:
  friend detail::Aggregating<Over, K, V>;

  template <class Function>
  auto build(const std::string& name, const Function& function) const {
    const detail::Edge results = detail::add_over(*on_time_.graph, on_time_.by_key<K, V>(name),
                                                  detail::describe_over<K, V>(name, frame_, function));
    return WithLate<K, OverResult<V, typename Function::Result>, V>(on_time_.keyed_at(results), on_time_.edge);
  }

  detail::Cursor on_time_;
  OverFrame frame_;
};

}  // namespace millrace
