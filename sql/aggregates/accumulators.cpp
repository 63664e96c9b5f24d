#include <millrace/sql/aggregates/accumulators.hpp>

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/dsl/agg.hpp>
#include <millrace/sql/types/descriptors.hpp>

namespace millrace::detail::sql {
namespace {

using ValueSet = DistinctValues<std::string>;

bool only_counts(const Accumulators::Slot& slot) { return slot.call.name == "COUNT"; }

// Lets the last slot use the values of the nearest one before it that has the same argument.
void share_values(std::span<Accumulators::Slot> slots) {
  constexpr std::int64_t highest_bit = std::int64_t{1} << 62;
  Accumulators::Slot& last = slots.back();
  for (const Accumulators::Slot& earlier : slots | std::views::reverse | std::views::drop(1)) {
    if (!earlier.values || earlier.argument != last.argument) continue;
    if (earlier.bit < highest_bit) std::tie(last.values, last.bit) = std::pair(earlier.values, earlier.bit * 2);
    return;
  }
}

}  // namespace

void Accumulators::Slot::add_encoded(void* to, std::string_view value, std::int64_t weight) const {
  Value decoded;
  if (!only_counts(*this)) read_ordered(describe_value(call.argument->type), value, &decoded);
  // A list of distinct values is in the order of those values.
  call.function->add(to, decoded, {.origin = {.branch = value}}, weight);
}

// The slots come with the numbers of their parts in place of the offsets.
Accumulators::Accumulators(const Parts& parts, std::vector<Slot> slots, Use use)
    : TupleObjects(parts), slots_(std::move(slots)), use_(use) {
  for (Slot& slot : slots_) {
    slot.state = offset_of(slot.state);
    if (slot.values) slot.values = offset_of(*slot.values);
  }
}

std::shared_ptr<const Accumulators> Accumulators::make(const std::vector<AggregateCall>& calls, Use use, Exprs& cells) {
  Parts parts{&object_type<std::int64_t>()};
  const auto add_part = [&](const ObjectType& objects) {
    parts.push_back(&objects);
    return parts.size() - 1;
  };
  std::vector<Slot> slots;
  for (const AggregateCall& call : calls) {
    Slot& slot = slots.emplace_back(Slot{call});
    // An argument must not be computed for the rows that the filter leaves out, since it may fail for them.
    const bool is_guarded = call.filter && call.argument->size > 1;
    slot.argument = cell_for(is_guarded ? call_built_in("CASE", {call.filter, call.argument}) : call.argument, cells);
    if (call.filter) slot.filter = cell_for(call.filter, cells);
    slot.state = add_part(call.function->states);
    const bool needs_all = call.function->retraction == AggregateFunction::Retraction::all_values;
    if (needs_all ? use != Use::updated_groups : !call.is_distinct) continue;
    if (use == Use::groups) share_values(slots);
    if (!slot.values)
      slot.values = add_part(use == Use::windows ? object_type<ValueSet>() : object_type<ValueCounts>());
  }
  return std::shared_ptr<const Accumulators>(new Accumulators(parts, std::move(slots), use));
}

void Accumulators::add(void* object, const Record& record, std::int64_t weight) const {
  const Value* cells = cells_of(record.value);
  as<std::int64_t>(object) += weight;
  for (const Slot& slot : slots_) {
    const AggregateFunction& function = *slot.call.function;
    const Value& value = cells[slot.argument];
    if ((slot.filter && !cells[*slot.filter].is_true()) || (value.is_null && !function.takes_nulls)) continue;
    slot.values ? collect_value(slot, object, value, weight)
                : function.add(slot.state_in(object), value, record.info, weight);
  }
}

void Accumulators::collect_value(const Slot& slot, void* object, const Value& value, std::int64_t weight) const {
  std::string encoded;
  append_value_key(slot.call.argument->type, value, encoded);
  if (use_ == Use::windows) return void(as<ValueSet>(slot.values_in(object)).insert(std::move(encoded)));
  std::int64_t& count = as<ValueCounts>(slot.values_in(object))[std::move(encoded)];
  count = use_ == Use::groups ? count | slot.bit : count + weight;
}

void Accumulators::merge(void* object, const void* other) const {
  as<std::int64_t>(object) += rows_in(other);
  for (const Slot& slot : slots_) {
    if (!slot.values) {
      slot.call.function->merge(slot.state_in(object), slot.state_in(other));
    } else if (use_ == Use::windows) {
      const auto& more = as<ValueSet>(slot.values_in(other));
      as<ValueSet>(slot.values_in(object)).insert(more.begin(), more.end());
    }
  }
}

void Accumulators::finish_slot(const Slot& slot, const void* object, Value& result) const {
  const AggregateFunction& function = *slot.call.function;
  if (!slot.values || use_ != Use::windows) return function.finish(slot.state_in(object), result);
  const auto& values = as<ValueSet>(slot.values_in(object));
  if (only_counts(slot)) return void(result = Value::of_integer(std::ssize(values) + values.spilled));
  const Scratch state(function.states);
  for (const std::string& value : values) slot.add_encoded(state.get(), value, 1);
  function.finish(state.get(), result);
}

void Accumulators::finish(const void* object, Value* results) const {
  for (const Slot& slot : slots_) {
    try {
      finish_slot(slot, object, *results++);
    } catch (const Error& error) {
      throw Error(fmt::format("{}, in {}; CAST its argument to a wider type", error.what(), slot.call.text()));
    }
  }
}

std::vector<DataType> Accumulators::result_types() const {
  std::vector<DataType> types;
  types.reserve(slots_.size());
  for (const Slot& slot : slots_) types.push_back(slot.call.function->type);
  return types;
}

Collections Accumulators::collections() const {
  Collections sets;
  for (const Slot& slot : slots_) {
    if (slot.values && only_counts(slot)) sets.emplace_back(spillable_set<ValueSet>().front()).offset = *slot.values;
  }
  return sets;
}

}  // namespace millrace::detail::sql
