#pragma once

#include <functional>
#include <memory>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include <millrace/dsl/aggregates.hpp>
#include <millrace/dsl/callable.hpp>
#include <millrace/engine/operators/collections/collection.hpp>
#include <millrace/engine/operators/tables/tables.hpp>

// The form in which the DSL passes an aggregate around, whether it ends up in a window or in a table.
namespace millrace::detail {

/// Stands for the merge function of an aggregate that has none.
struct NoMerge {};

/// True if `F` takes its accumulator by mutable reference. A function that also accepts a temporary may take the
/// accumulator by value, and would then change only a copy.
template <class F, class A, class From>
concept ChangesInPlace =
    !std::is_invocable_v<const F&, A, const From&> && requires(const F& function, A& accumulator, const From& from) {
      { function(accumulator, from) } -> std::same_as<void>;
    };

template <class A, class Finish>
using Finished = std::decay_t<std::invoke_result_t<const Finish&, const A&>>;

/// The functions of an aggregate. `add` adds a `Record` to an accumulator, `merge` adds one accumulator to another, and
/// `finish` turns an accumulator into the result. With `Combines`, records may be added in any order and grouping.
template <bool Combines, class A, class Add, class Merge, class Finish>
struct AggregateFunction {
  using Accumulator = A;
  using Result = Finished<A, Finish>;
  static constexpr bool combines = Combines;
  static constexpr bool merges = !std::is_same_v<Merge, NoMerge>;

  /// The name of the aggregate function, such as `count` or `sum`.
  const char* kind;
  A initial;
  Add add;
  Merge merge;
  Finish finish;
  /// The parts of the accumulator that may be spilled.
  Collections collections;
};

template <bool Combines, class A, class Add, class Merge, class Finish>
AggregateFunction<Combines, A, Add, Merge, Finish> make_aggregate_function(const char* kind, A initial, Add add,
                                                                           Merge merge, Finish finish,
                                                                           Collections collections = {}) {
  return {kind, std::move(initial), std::move(add), std::move(merge), std::move(finish), std::move(collections)};
}

/// Returns the aggregate function for an accumulator type, using its members `merge` and `result` if it has them.
template <class A, class Add>
auto function_from_members(const char* kind, Add add) {
  const auto finish = [](const A& accumulator) {
    if constexpr (requires { accumulator.result(); }) {
      return accumulator.result();
    } else {
      return accumulator;
    }
  };
  if constexpr (requires(A accumulator, const A& other) { accumulator.merge(other); }) {
    return make_aggregate_function<true>(
        kind, A(), add, [](A& accumulator, const A& other) { accumulator.merge(other); }, finish);
  } else {
    return make_aggregate_function<false>(kind, A(), add, NoMerge(), finish);
  }
}

template <class T>
const Type* type_if_described() {
  if constexpr (Described<T>) return &type_of<T>();
  return nullptr;
}

/// Returns the type that identifies the stored state: the result type for a built-in aggregate, and otherwise the
/// accumulator.
template <class A, class Result>
const Type& stored_type(std::string_view kind) {
  if constexpr (Described<Result>) {
    if (kind != "aggregate") return type_of<Result>();
  }
  return type_of<A>();
}

template <class K, class V, class A, class Finish>
TableFold table_fold(const char* kind, const std::string& name, A initial, const TableFold::Fold& fold, Finish finish) {
  using Result = Finished<A, Finish>;
  const auto send = [finish = std::move(finish)](const Outlet& outlet, const RecordInfo& info, const void* key,
                                                 const void* accumulator) {
    const Result& result = finish(as<A>(accumulator));
    outlet.send({info, key, &result});
  };
  return {.name = name,
          .kind = kind,
          .values = &object_type<V>(),
          .stored = &stored_type<A, Result>(kind),
          .rows = {&object_type<K>(), std::make_shared<ObjectTypeOf<A>>(std::move(initial)), send,
                   type_if_described<Result>()},
          .types = typeid(std::pair<K, Result>),
          .fold = fold};
}

}  // namespace millrace::detail
