#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include <millrace/engine/graph/record.hpp>
#include <millrace/engine/operators/collections/collection.hpp>
#include <millrace/sql/aggregates/aggregate_function.hpp>
#include <millrace/sql/types/tuple_objects.hpp>

namespace millrace::detail::sql {

/// How often each value has been added, less how often it was removed. If rows are only added, the calls with one
/// argument share these, and a value has the `bit` of each call that has got it. The keys are those of
/// `append_value_key`.
using ValueCounts = boost::unordered_flat_map<std::string, std::int64_t>;

/// The states of a query's aggregate calls, as one object: a tuple of the number of rows, and then a part for each
/// call. A call that must know all its values has a second part for them.
class Accumulators final : public TupleObjects {
 public:
  enum class Use {
    /// In a window or a frame. A DISTINCT call keeps a set of its values, and has no state until it is finished.
    windows,
    /// In a group without a window. A DISTINCT call only collects `ValueCounts`, which the group's operator applies.
    groups,
    /// Like `groups`, but rows may be removed, so MIN and MAX also collect `ValueCounts`.
    updated_groups,
  };

  struct Slot {
    [[nodiscard]] void* state_in(void* object) const { return static_cast<char*>(object) + state; }
    [[nodiscard]] const void* state_in(const void* object) const { return static_cast<const char*>(object) + state; }
    [[nodiscard]] void* values_in(void* object) const { return static_cast<char*>(object) + *values; }
    [[nodiscard]] const void* values_in(const void* object) const { return static_cast<const char*>(object) + *values; }
    /// Adds the value that `append_value_key` has encoded to a state.
    void add_encoded(void* to, std::string_view value, std::int64_t weight) const;

    AggregateCall call;
    /// The cells of the input.
    std::size_t argument = 0;
    std::optional<std::size_t> filter;
    /// The offsets of the parts.
    std::size_t state = 0;
    std::optional<std::size_t> values;
    /// Tells apart the calls that share their `values`. The first has 1.
    std::int64_t bit = 1;
  };

  /// Adds the cells that the calls need to `cells`. The input's rows must have those.
  [[nodiscard]] static std::shared_ptr<const Accumulators> make(const std::vector<AggregateCall>& calls, Use use,
                                                                Exprs& cells);

  [[nodiscard]] static std::int64_t rows_in(const void* object) { return as<std::int64_t>(object); }
  void add(void* object, const Record& record, std::int64_t weight = 1) const;
  /// It leaves `ValueCounts` out.
  void merge(void* object, const void* other) const;
  /// Writes one result for each call.
  void finish(const void* object, Value* results) const;

  [[nodiscard]] Use use() const { return use_; }
  [[nodiscard]] const std::vector<Slot>& slots() const { return slots_; }
  [[nodiscard]] std::vector<DataType> result_types() const;
  /// The sets that may be spilled.
  [[nodiscard]] Collections collections() const;

 private:
  Accumulators(const Parts& parts, std::vector<Slot> slots, Use use);
  void collect_value(const Slot& slot, void* object, const Value& value, std::int64_t weight) const;
  void finish_slot(const Slot& slot, const void* object, Value& result) const;

  std::vector<Slot> slots_;
  Use use_;
};

}  // namespace millrace::detail::sql
