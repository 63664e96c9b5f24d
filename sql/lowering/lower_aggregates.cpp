// Windows and GROUP BY.
#include <algorithm>

#include <fmt/format.h>

#include <millrace/sql/functions/casts.hpp>
#include <millrace/sql/lowering/lowering.hpp>
#include <millrace/sql/operators/event_time.hpp>
#include <millrace/sql/operators/group_aggregate.hpp>

namespace millrace::detail::sql {
namespace {

// Returns a window's start, end and time, which an operator has put in the cells from `first` on. If windows go by
// instants, their start and end are shown in local time.
Exprs window_columns(const Flow& input, std::size_t first, const op::Windows& windows, const DataType& time) {
  const DataType cell(time.id, 3);
  const auto bound = [&](std::size_t index, const char* name) {
    return cast(input.new_cell(index, cell, name), {TypeId::timestamp, 3}, windows.zone);
  };
  return {bound(first, "START()"), bound(first + 1, "END()"), input.new_cell(first + 2, cell, "TIME()")};
}

Exprs expressions_in(const op::Aggregate& aggregate) {
  Exprs all = aggregate.keys;
  for (const AggregateCall& call : aggregate.calls) all.insert(all.end(), {call.argument, call.filter});
  return all;
}

std::string list_calls(const std::vector<AggregateCall>& calls) {
  std::string text;
  for (const AggregateCall& call : calls) text += (text.empty() ? "" : ", ") + call.text();
  return text.empty() ? "the groups" : text;
}

// Returns the keys and then the calls, as expressions over an aggregate's results. Those start with `stored_keys`.
Exprs result_columns(const Flow& input, const Exprs& keys, Exprs stored_keys, const std::vector<AggregateCall>& calls,
                     std::size_t first_call) {
  Exprs columns;
  for (const Expr& key : keys) columns.push_back(column_at(cell_for(key, stored_keys), key->type, key->text));
  std::ranges::move(input.new_cells(first_call, calls), std::back_inserter(columns));
  return columns;
}

// Looks through the projections below an aggregate for its windows. If it finds them, the aggregate's expressions are
// changed to read their columns, and `condition` gets those of the projections.
const Relation* find_windows(const Relation& input, op::Aggregate& aggregate, Expr& condition) {
  const auto* project = input.as<op::Project>();
  if (project == nullptr) return input.as<op::Windows>() != nullptr ? &input : nullptr;
  for (Expr& key : aggregate.keys) key = substitute(key, project->values);
  for (AggregateCall& call : aggregate.calls) call = substitute(call, project->values);
  condition = all_of({project->condition, substitute(condition, project->values)});
  return find_windows(input.input(), aggregate, condition);
}

}  // namespace

Flow Lowering::lower(const Relation& relation, const op::Windows& windows, const Demand& demand) {
  if (windows.window.shape().is_session) {
    relation.at.refuse("SESSION without a GROUP BY of window_start, window_end and exactly its PARTITION BY",
                       "to filter its rows, filter the table that it is given");
  }
  const bool skips_closed = demand.time && demand.time->lateness;
  const TimeRequest time{windows.time, skips_closed ? std::optional(Lateness{windows.window}) : std::nullopt};
  const Flow input = lower_input(relation.input(), demand.needed, {}, time);
  Exprs cells;
  Exprs columns = input.carry(demand.needed, cells);
  Flow flow = after(input, fmt::format("{} over {}", describe(windows.window.shape()), input.describe({}, cells)),
                    [&] { return add_window_assigner(graph_, project(input, cells), windows.window, skips_closed); });
  std::ranges::move(window_columns(input, cells.size(), windows, relation.columns.back().type),
                    std::back_inserter(columns));
  flow.columns = std::move(columns);
  return filter_late(flow, demand.time);
}

Flow Lowering::aggregate_windows(const Flow& input, const Window& window, const Exprs& keys,
                                 const std::vector<AggregateCall>& calls) {
  const std::vector<AggregateCall> sorted = sorted_calls(calls, input.columns);
  Exprs cells;
  const auto accumulators = Accumulators::make(sorted, Accumulators::Use::windows, cells);
  const std::string origin =
      fmt::format("{} in {} of {}", list_calls(sorted), describe(window.shape()), input.describe(keys, cells));
  Flow flow = after_store(input, "windows", origin, [&](const StateOptions& options) {
    return add_window_aggregate(graph_, project(input, cells, Keys::of_groups, keys), options.name, window,
                                accumulators);
  });
  flow.columns = result_columns(input, keys, keys, calls, keys.size() + cells_of_window);
  return flow;
}

// This is the usual case, in which the window operator takes the rows before any window has been added to them. It
// returns nothing if something other than the keys reads a window's columns.
std::optional<Flow> Lowering::aggregate_records(const Relation& relation, const op::Aggregate& aggregate,
                                                const Demand& demand) {
  op::Aggregate direct = aggregate;
  Expr condition;
  const Relation* assigned = find_windows(relation.input(), direct, condition);
  if (assigned == nullptr) return std::nullopt;
  const op::Windows& windows = *assigned->as<op::Windows>();
  const std::size_t width = assigned->input().columns.size();
  const Exprs all_keys = direct.keys;
  const auto is_of_window = [&](const Expr& key) { return key->is_column() && key->column >= width; };
  std::erase_if(direct.keys, is_of_window);
  ColumnSet needed(assigned->columns.size());
  for (const Expr& expression : expressions_in(direct)) add_columns(expression, needed);
  add_columns(condition, needed);
  if (needed[width] || needed[width + 1] || needed[width + 2]) return std::nullopt;
  const WindowShape& shape = windows.window.shape();
  const auto column_of = [](const Expr& key) { return key->is_column() ? key->column : SIZE_MAX; };
  if (shape.is_session && (condition || !std::ranges::is_permutation(direct.keys, windows.partition, {}, column_of)))
    return std::nullopt;

  Flow input = lower_input(assigned->input(), needed, {}, TimeRequest{windows.time, Lateness{windows.window}});
  input.condition = all_of({input.condition, input.value(condition)});
  Flow flow = aggregate_windows(input, windows.window, input.values(direct.keys), direct.calls);
  const Exprs bounds = window_columns(input, direct.keys.size(), windows, assigned->columns.back().type);
  for (std::size_t index = 0; index < all_keys.size(); ++index) {
    if (is_of_window(all_keys[index]))
      flow.columns.insert(flow.columns.begin() + static_cast<std::ptrdiff_t>(index),
                          bounds[all_keys[index]->column - width]);
  }
  if (!shape.is_session || !demand.time) return filter_late(flow, demand.time);
  // A session's result has the time of its last row, and its window_time is almost a gap later.
  Flow by_time = flow;
  by_time.columns[demand.time->column] = bounds.back();
  by_time = retime(by_time, demand, {}, shape.gap);
  by_time.columns = flow.columns;
  return by_time;
}

Flow Lowering::aggregate_groups(const Relation& relation, const op::Aggregate& aggregate) {
  const Flow input = lower_input(relation.input(), {}, expressions_in(aggregate), std::nullopt);
  const Exprs keys = sorted_by_text(input.values(aggregate.keys));
  const std::vector<AggregateCall> sorted = sorted_calls(aggregate.calls, input.columns);
  Exprs cells;
  const auto accumulators =
      Accumulators::make(sorted, input.weight ? Accumulators::Use::updated_groups : Accumulators::Use::groups, cells);
  const std::string origin = fmt::format("{} of {}", list_calls(sorted), input.describe(keys, cells));
  cells.push_back(input.weight_or_one());
  Flow flow = after_store(input, "groups", origin, [&](const StateOptions& options) {
    return add_group_aggregate(graph_, project(input, cells, Keys::of_groups, keys), options, accumulators);
  });
  flow.columns = result_columns(input, input.values(aggregate.keys), keys, aggregate.calls, keys.size());
  if (relation.is_updated) {
    note_changes(flow, {&input});
    flow.weight = weight_at(flow.columns.size());
  }
  return flow;
}

Flow Lowering::lower(const Relation& relation, const op::Aggregate& aggregate, const Demand& demand) {
  op::Aggregate used{aggregate.keys};
  const std::size_t keys = aggregate.keys.size();
  for (std::size_t index = 0; index < aggregate.calls.size(); ++index) {
    if (demand.needed[keys + index]) used.calls.push_back(aggregate.calls[index]);
  }
  const std::optional<std::size_t> end = window_end_among(aggregate.keys, relation.input());
  std::optional<Flow> flow = end ? aggregate_records(relation, used, demand) : aggregate_groups(relation, used);
  if (!flow) {
    // The rows have their windows' times already, and the window's columns are keys like any other.
    const Flow input =
        lower_input(relation.input(), {}, expressions_in(used), TimeRequest{*end, Lateness{window_of_each_time()}});
    flow =
        filter_late(aggregate_windows(input, window_of_each_time(), input.values(used.keys), used.calls), demand.time);
  }
  for (std::size_t index = keys; index < relation.columns.size(); ++index) {
    if (!demand.needed[index])
      flow->columns.insert(flow->columns.begin() + static_cast<std::ptrdiff_t>(index),
                           null_of(relation.columns[index].type));
  }
  return *flow;
}

}  // namespace millrace::detail::sql
