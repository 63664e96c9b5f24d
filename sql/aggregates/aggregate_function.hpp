#pragma once

#include <memory>
#include <string>
#include <vector>

#include <millrace/core/record_info.hpp>
#include <millrace/sql/functions/function.hpp>
#include <millrace/state/object_type.hpp>

namespace millrace::detail::sql {

/// The offset in the origin of a group's row. That row's time depends on when commits fall, so it gives no order.
inline constexpr std::int64_t offset_of_group = -1;

/// An aggregate function for one type of argument. Its result does not depend on the order in which rows are added and
/// states are merged, except that LAG needs them in order. All threads share it.
class AggregateFunction {
 public:
  /// What it takes to remove a row again.
  enum class Retraction { subtraction, all_values, impossible };

  AggregateFunction(DataType result, const ObjectType& state_objects, Retraction how)
      : type(std::move(result)), states(state_objects), retraction(how) {}
  virtual ~AggregateFunction() = default;

  /// `weight` is 1, or -1 to subtract the value.
  virtual void add(void* state, const Value& value, const RecordInfo& info, std::int64_t weight) const = 0;
  virtual void merge(void* state, const void* other) const = 0;
  /// Throws `Error` if the result does not fit its type.
  virtual void finish(const void* state, Value& result) const = 0;

  const DataType type;
  const ObjectType& states;
  const Retraction retraction;
  /// Otherwise the caller leaves nulls out.
  bool takes_nulls = false;
};

struct AggregateCall {
  /// Equal texts mean equal calls.
  [[nodiscard]] std::string text() const;

  /// The function's name, and then any constants that it was given.
  std::string name;
  std::shared_ptr<const AggregateFunction> function;
  /// COUNT(*) has a constant.
  Expr argument;
  bool is_distinct = false;
  /// It is null if all rows count.
  Expr filter;
};

[[nodiscard]] const std::vector<std::string>& aggregate_names();

/// Throws `TypeError`.
[[nodiscard]] AggregateCall make_aggregate_call(Call call);

/// Returns the call with `substitute` applied to its argument and its filter.
[[nodiscard]] AggregateCall substitute(AggregateCall call, const Exprs& columns);

/// Does that for each call, and sorts them, so that their order in a query does not affect a store.
[[nodiscard]] std::vector<AggregateCall> sorted_calls(const std::vector<AggregateCall>& calls, const Exprs& columns);

}  // namespace millrace::detail::sql
