#include <millrace/sql/operators/sequences.hpp>

#include <algorithm>

#include <millrace/engine/operators/over/over.hpp>
#include <millrace/engine/operators/processors/deduplicate.hpp>
#include <millrace/sql/expressions/evaluator.hpp>
#include <millrace/sql/types/tuple_objects.hpp>

namespace millrace::detail::sql {
namespace {

// The rows of a match. While a step's condition is tested, the row that it is tested on counts as the step's last.
struct MatchRows {
  [[nodiscard]] std::span<const Capture> taken_by(const MatchValue& value) const {
    return value.step ? captures.of_step(*value.step) : captures.all;
  }
  [[nodiscard]] std::size_t count(const MatchValue& value) const {
    return taken_by(value).size() + (tested != nullptr && value.step.value_or(tested_step) == tested_step ? 1 : 0);
  }
  [[nodiscard]] const Value& cell(const MatchValue& value, std::size_t index) const {
    const std::span<const Capture> taken = taken_by(value);
    return (index < taken.size() ? as<Row>(captures.values)[taken[index].first] : *tested).items()[value.cell];
  }

  const Captures& captures;
  Time time;
  const Value* tested = nullptr;
  std::size_t tested_step = 0;
};

void compute_match_value(const MatchValue& value, const MatchRows& rows, Value& result) {
  const std::size_t count = rows.count(value);
  if (value.kind == MatchValue::Kind::match_time) {
    result = Value::of_integer(millis(rows.time) * 1000);
  } else if (value.kind == MatchValue::Kind::aggregate) {
    const Scratch state(value.function->states);
    for (std::size_t index = 0; index < count; ++index) {
      const Value& next = rows.cell(value, index);
      const RecordInfo in_order{.time = time_at(static_cast<std::int64_t>(index))};
      if (!next.is_null || value.function->takes_nulls) value.function->add(state.get(), next, in_order, 1);
    }
    value.function->finish(state.get(), result);
  } else if (value.offset < count) {
    result = rows.cell(value, value.kind == MatchValue::Kind::first ? value.offset : count - 1 - value.offset);
  } else {
    result.is_null = true;
  }
}

// All tasks share a pattern's functions, so these use memory of the thread's. The result lasts until the next call.
const Value& evaluate_match(const MatchExpressions& all, std::size_t index, const MatchRows& rows) {
  thread_local Row values;
  thread_local Evaluator evaluator;
  if (index == 0) {
    values.resize(std::max(values.size(), all.values.size()));
    for (std::size_t cell = 0; cell < all.values.size(); ++cell)
      compute_match_value(all.values[cell], rows, values[cell]);
  }
  return evaluator.evaluate_row(*all.expressions[index], values.data());
}

void set_condition(PatternStep& step, std::size_t number, const MatchExpressions& condition) {
  step.condition = [number, condition](const Record& record, const Captures& so_far) {
    return condition.expressions.empty() ||
           evaluate_match(condition, 0, {so_far, record.info.time, cells_of(record.value), number}).is_true();
  };
  step.reads_captures = std::ranges::any_of(condition.values, [&](const MatchValue& value) {
    return value.kind != MatchValue::Kind::last || value.offset != 0 || value.step.value_or(number) != number;
  });
}

}  // namespace

Edge add_over_aggregate(Graph& graph, const KeyedRows& input, const StateOptions& options, const OverFrame& frame,
                        const std::shared_ptr<const Accumulators>& accumulators) {
  const std::size_t width = input.values.size();
  const std::size_t calls = accumulators->slots().size();
  const ObjectType& results = row_objects(accumulators->result_types());
  const auto stored =
      std::make_shared<TupleObjects>(TupleObjects::Parts{&object_type<FrameState>(), accumulators.get(), &results});
  const OverAggregate over{
      .name = options.name,
      .kind = "sql-aggregate",
      .frame = frame,
      .time_to_live = options.time_to_live,
      .values = &row_objects(input.values),
      .accumulators = accumulators,
      .rows = {&row_objects(input.keys), stored,
               [latest = stored->layout().layout().fields.back()](const Outlet& outlet, const RecordInfo& info,
                                                                  const void* key, const void* object) {
                 outlet.send({info, key, latest.in(object)});
               },
               &results.layout()},
      .collections = accumulators->collections(),
      .add = [accumulators](void* object, const Record& record) { accumulators->add(object, record); },
      .merge = [accumulators](void* object, const void* later) { accumulators->merge(object, later); },
      .finish = [accumulators](const void* object,
                               void* result) { accumulators->finish(object, static_cast<Value*>(result)); },
      .send =
          [=](const Outlet& outlet, const Record& record, const void* result) {
            Row row;
            row.reserve(width + calls);
            row.assign(cells_of(record.value), cells_of(record.value) + width);
            row.insert(row.end(), cells_of(result), cells_of(result) + calls);
            outlet.send({record.info, record.key, row.data()});
          }};
  const Edge edge = add_over(graph, input.partitioned(graph, options.name), over);
  if (frame.range == unlimited) note_growth(graph.operator_at(edge).stores.front(), options.time_to_live);
  return edge;
}

Edge add_first_rows(Graph& graph, const KeyedRows& input, const StateOptions& options) {
  const ObjectType& keys = row_objects(input.keys);
  const auto append_key = [types = input.keys](const Record& record, std::string& out) {
    append_row_key(types, cells_of(record.key), out);
    return true;
  };
  const Edge edge = add_deduplication(graph, input.edge,
                                      {.name = options.name,
                                       .retention = options.time_to_live.value_or(time_limit),
                                       .options = {.same_key = true, .in_time_order = true},
                                       .keys = keys,
                                       .values = row_objects(input.values),
                                       .ids = keys.layout(),
                                       .append_id = append_key});
  note_growth(graph.operator_at(edge).stores.front(), options.time_to_live);
  return edge;
}

Edge add_row_pattern(Graph& graph, const KeyedRows& input, const std::string& name, const RowPattern& pattern) {
  const auto rules = std::make_shared<PatternRules>(pattern.rules);
  for (std::size_t step = 0; step < rules->steps.size(); ++step)
    set_condition(rules->steps[step], step, pattern.conditions[step]);
  const ObjectType& values = row_objects(input.values);
  const auto send = [keys = input.keys.size(), measures = pattern.measures](
                        const Outlet& outlet, const RecordInfo& info, const void* key, const Captures& match) {
    Row row(cells_of(key), cells_of(key) + keys);
    for (std::size_t index = 0; index < measures.expressions.size(); ++index)
      row.push_back(evaluate_match(measures, index, {match, info.time}));
    row.emplace_back();  // A record's value must not be a null pointer.
    outlet.send({info, key, row.data()});
  };
  const auto stored =
      std::make_shared<TupleObjects>(TupleObjects::Parts{&object_type<MatchState>(), &vector_objects(values.layout())});
  const Edge edge = add_pattern_matching(
      graph, input.partitioned(graph, name),
      {.name = name, .rules = rules, .values = &values, .rows = {&row_objects(input.keys), stored}, .send = send});
  if (!rules->within)
    graph.operator_at(edge).stores.front().summary += "; without WITHIN, a partial match may wait for ever";
  return edge;
}

}  // namespace millrace::detail::sql
