// The states of these functions are stored, so their types must not change.
#include <millrace/sql/aggregates/aggregate_function.hpp>

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include <millrace/dsl/aggregates.hpp>
#include <millrace/engine/graph/packed_record.hpp>
#include <millrace/sql/functions/casts.hpp>
#include <millrace/sql/types/decimals.hpp>
#include <millrace/sql/types/descriptors.hpp>

namespace millrace::detail::sql {
namespace {

using Retraction = AggregateFunction::Retraction;
using MadeFunction = std::shared_ptr<AggregateFunction>;

// What `add` is given.
struct Addend {
  const Value& value;
  const RecordInfo& info;
  std::int64_t weight;
};

// `finish` returns false for a null result.
template <class State, class Add, class Merge, class Finish>
MadeFunction aggregate_of(const DataType& type, const ObjectType& states, Retraction retraction, const Add& add,
                          const Merge& merge, const Finish& finish) {
  struct Made final : AggregateFunction {
    Made(const DataType& result, const ObjectType& objects, Retraction how, std::tuple<Add, Merge, Finish> given)
        : AggregateFunction(result, objects, how), parts(std::move(given)) {}

    void add(void* state, const Value& value, const RecordInfo& info, std::int64_t weight) const override {
      std::get<0>(parts)(as<State>(state), Addend{value, info, weight});
    }
    void merge(void* state, const void* other) const override {
      std::get<1>(parts)(as<State>(state), as<State>(other));
    }
    void finish(const void* state, Value& result) const override {
      result.is_null = !std::get<2>(parts)(as<State>(state), result);
    }

    std::tuple<Add, Merge, Finish> parts;
  };
  return std::make_shared<Made>(type, states, retraction, std::tuple(add, merge, finish));
}

MadeFunction count_function(Call& call) {
  call.expect("x");
  return aggregate_of<std::int64_t>(
      TypeId::int64, object_type<std::int64_t>(), Retraction::subtraction,
      [](std::int64_t& count, const Addend& next) { count += next.weight; },
      [](std::int64_t& count, std::int64_t other) { count += other; },
      [](std::int64_t count, Value& out) { return out.integer = count, true; });
}

MadeFunction exact_sum_function(const DataType& from, bool is_mean) {
  using State = std::pair<Int128, std::int64_t>;
  const DataType type =
      from.is_integer() ? from : DataType(TypeId::decimal, most_decimal_digits, std::max(from.scale, is_mean ? 6 : 0));
  const auto merge = [type](State& sum, const State& other) {
    if (__builtin_add_overflow(sum.first, other.first, &sum.first)) throw_overflow(type);
    sum.second += other.second;
  };
  return aggregate_of<State>(
      type, object_type<State>(), Retraction::subtraction,
      [merge, is_integer = from.is_integer()](State& sum, const Addend& next) {
        const Int128 number = is_integer ? next.value.integer : next.value.decimal;
        merge(sum, {next.weight < 0 ? -number : number, next.weight});
      },
      merge,
      [=](const State& sum, Value& out) {
        if (sum.second <= 0) return false;
        if (type.is_integer()) {
          out.integer = checked_integer(is_mean ? sum.first / sum.second : sum.first, type);
        } else {
          const Scaled total{sum.first, from.scale};
          out.decimal = is_mean ? divide_decimals(total, {sum.second, 0}, type) : rescale(total, type);
        }
        return true;
      });
}

MadeFunction sum_function(Call& call) {
  using State = std::pair<RowSum, std::int64_t>;
  call.expect("n");
  const bool is_mean = call.name == "AVG";
  if (!call.type(0).is_real()) return exact_sum_function(call.type(0), is_mean);
  return aggregate_of<State>(
      call.type(0), object_type<State>(), Retraction::subtraction,
      [](State& sum, const Addend& next) {
        next.weight < 0 ? sum.first.subtract(next.value.real) : sum.first.add(next.value.real);
        sum.second += next.weight;
      },
      [](State& sum, const State& other) {
        sum.first.merge(other.first);
        sum.second += other.second;
      },
      [is_mean, is_narrow = call.type(0).id == TypeId::float32](const State& sum, Value& out) {
        out.real = sum.first.result() / static_cast<double>(is_mean ? sum.second : 1);
        if (is_narrow) out.real = static_cast<float>(out.real);
        return sum.second > 0;
      });
}

MadeFunction variance_function(Call& call) {
  call.expect("d");
  return aggregate_of<Moments>(
      TypeId::float64, object_type<Moments>(), Retraction::impossible,
      [](Moments& moments, const Addend& next) { moments.add(next.value.real); },
      [](Moments& moments, const Moments& other) { moments.merge(other); },
      [is_root = call.name.starts_with("STD"), lost = call.name.ends_with("_POP") ? 0 : 1](const Moments& moments,
                                                                                           Value& out) {
        if (moments.count <= lost) return false;
        out.real = moments.variance(moments.count - lost);
        if (is_root) out.real = std::sqrt(out.real);
        return true;
      });
}

MadeFunction extreme_function(Call& call) {
  call.expect("x");
  const DataType& type = call.type(0);
  if (!type.is_comparable()) call.refuse("maps cannot be compared");
  const auto keep = [type, is_max = call.name == "MAX"](Value& kept, const Value& next) {
    if (next.is_null) return;
    if (kept.is_null || (is_max ? compare(type, next, kept) > 0 : compare(type, next, kept) < 0)) kept = next;
  };
  return aggregate_of<Value>(
      type, row_objects({type}), Retraction::all_values,
      [keep](Value& kept, const Addend& next) { keep(kept, next.value); }, keep,
      [](const Value& kept, Value& out) { return !(out = kept).is_null; });
}

// Rows are in order of their times, and then of their origins.
Value place_in_order(const RecordInfo& info) {
  Value place = Value::of_text({});
  wire::append_sortable(info.origin.offset == offset_of_group ? 0 : millis(info.time), place.text);
  append_origin(info.origin, place.text);
  return place;
}

using TwoCells = std::array<Value, 2>;

// The state is a place and a value.
MadeFunction first_or_last_function(Call& call) {
  call.expect("x");
  const auto keep = [is_last = call.name == "LAST_VALUE"](TwoCells& kept, const Value& place, const Value& value) {
    if (place.is_null || (!kept[0].is_null && (place.text > kept[0].text) != is_last)) return;
    kept[0] = place;
    kept[1] = value;
  };
  return aggregate_of<TwoCells>(
      call.type(0), row_objects({TypeId::bytes, call.type(0)}), Retraction::impossible,
      [keep](TwoCells& kept, const Addend& next) { keep(kept, place_in_order(next.info), next.value); },
      [keep](TwoCells& kept, const TwoCells& other) { keep(kept, other[0], other[1]); },
      [](const TwoCells& kept, Value& out) { return !(out = kept[1]).is_null; });
}

// The state is an array of places and an array of values.
MadeFunction list_function(Call& call) {
  const bool joins = call.name == "LISTAGG";
  call.expect(joins ? "s|s" : "x");
  const std::string separator = call.arguments.size() > 1 ? call.constant_at(1).text : ",";
  const auto append = [](Value& list, std::span<const Value> more) {
    if (std::exchange(list.is_null, false)) list.mutable_items().clear();
    list.mutable_items().insert(list.mutable_items().end(), more.begin(), more.end());
  };
  const auto finish = [=](const TwoCells& lists, Value& out) {
    std::vector<std::size_t> order(lists[0].is_null ? 0 : lists[0].items().size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t index) -> const auto& { return lists[0].items()[index].text; });
    out = Value();
    for (std::string_view between; const std::size_t index : order) {
      const Value& value = lists[1].items()[index];
      joins ? void(out.text.append(std::exchange(between, separator)).append(value.text)) : append(out, {&value, 1});
    }
    return !order.empty();
  };
  const DataType values = array_of(call.type(0));
  MadeFunction function = aggregate_of<TwoCells>(
      joins ? TypeId::string : values, row_objects({array_of(TypeId::bytes), values}), Retraction::impossible,
      [append](TwoCells& lists, const Addend& next) {
        append(lists[0], std::array{place_in_order(next.info)});
        append(lists[1], {&next.value, 1});
      },
      [append](TwoCells& lists, const TwoCells& other) {
        for (const int side : {0, 1}) {
          if (!other[side].is_null) append(lists[side], other[side].items());
        }
      },
      finish);
  function->takes_nulls = !joins;
  return function;
}

// The frame must be the row and those up to the distance before it. The state is their number, and the first value.
MadeFunction lag_function(Call& call) {
  call.expect("x|ix");
  const std::int64_t distance = call.arguments.size() > 1 ? call.constant_at(1).integer : 1;
  if (distance < 0 || distance > 1'000'000'000) throw TypeError("the distance of LAG must be from 0 to 1000000000");
  const DataType type = call.unify(0, 2);
  if (call.arguments.size() > 2 && !call.arguments[2]->is_constant())
    throw TypeError("the default of LAG must be a constant");
  const auto extend = [](TwoCells& kept, std::int64_t count, const Value& first) {
    if (kept[0].is_null) kept[1] = first;
    kept[0] = Value::of_integer(count + (kept[0].is_null ? 0 : kept[0].integer));
  };
  MadeFunction function = aggregate_of<TwoCells>(
      type, row_objects({TypeId::int64, type}), Retraction::impossible,
      [extend](TwoCells& kept, const Addend& next) { extend(kept, 1, next.value); },
      [extend](TwoCells& kept, const TwoCells& later) {
        if (!later[0].is_null) extend(kept, later[0].integer, later[1]);
      },
      [distance, otherwise = call.arguments.size() > 2 ? call.arguments[2]->value : Value()](const TwoCells& kept,
                                                                                             Value& out) {
        return !(out = !kept[0].is_null && kept[0].integer > distance ? kept[1] : otherwise).is_null;
      });
  function->takes_nulls = true;
  return function;
}

const std::map<std::string, MadeFunction (*)(Call&)>& aggregate_makers() {
  static const std::map<std::string, MadeFunction (*)(Call&)> makers{{"COUNT", count_function},
                                                                     {"SUM", sum_function},
                                                                     {"AVG", sum_function},
                                                                     {"MIN", extreme_function},
                                                                     {"MAX", extreme_function},
                                                                     {"STDDEV", variance_function},
                                                                     {"STDDEV_POP", variance_function},
                                                                     {"STDDEV_SAMP", variance_function},
                                                                     {"VARIANCE", variance_function},
                                                                     {"VAR_POP", variance_function},
                                                                     {"VAR_SAMP", variance_function},
                                                                     {"FIRST_VALUE", first_or_last_function},
                                                                     {"LAST_VALUE", first_or_last_function},
                                                                     {"LISTAGG", list_function},
                                                                     {"ARRAY_AGG", list_function},
                                                                     {"LAG", lag_function}};
  return makers;
}

}  // namespace

std::string AggregateCall::text() const {
  return shortened(fmt::format("{}({}{}){}", name, is_distinct ? "DISTINCT " : "", argument->text,
                               filter ? " FILTER " + filter->text : ""));
}

const std::vector<std::string>& aggregate_names() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all;
    for (const auto& [name, make] : aggregate_makers()) all.push_back(name);
    return all;
  }();
  return names;
}

AggregateCall make_aggregate_call(Call call) {
  AggregateCall made{.name = call.name, .function = aggregate_makers().at(call.name)(call)};
  made.argument = call.arguments.front();
  if (call.arguments.size() > 1)
    made.name += '[' + list_texts({call.arguments.begin() + 1, call.arguments.end()}) + ']';
  return made;
}

AggregateCall substitute(AggregateCall call, const Exprs& columns) {
  call.argument = substitute(call.argument, columns);
  call.filter = substitute(call.filter, columns);
  return call;
}

std::vector<AggregateCall> sorted_calls(const std::vector<AggregateCall>& calls, const Exprs& columns) {
  std::vector<AggregateCall> sorted;
  sorted.reserve(calls.size());
  for (const AggregateCall& call : calls) sorted.push_back(substitute(call, columns));
  std::ranges::stable_sort(sorted, {}, &AggregateCall::text);
  return sorted;
}

}  // namespace millrace::detail::sql
