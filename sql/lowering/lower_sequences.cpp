// OVER, ROW_NUMBER and MATCH_RECOGNIZE.
#include <algorithm>

#include <fmt/format.h>

#include <millrace/sql/lowering/lowering.hpp>
#include <millrace/sql/operators/event_time.hpp>

namespace millrace::detail::sql {

Flow Lowering::lower(const Relation& relation, const op::Over& over, const Demand& demand) {
  Exprs read = over.partition;
  for (const AggregateCall& call : over.calls) read.insert(read.end(), {call.argument, call.filter});
  const Flow input = lower_input(relation.input(), demand.needed, read, TimeRequest{over.time, Lateness()});
  Exprs cells;
  Exprs columns = input.carry(demand.needed, cells);
  const std::vector<AggregateCall> calls = sorted_calls(over.calls, input.columns);
  std::string origin;
  for (const AggregateCall& call : calls) origin += call.text() + ' ';
  const auto accumulators = Accumulators::make(calls, Accumulators::Use::windows, cells);
  const Exprs keys = input.values(over.partition);
  origin += fmt::format("over {} of {}", describe(over.frame), input.describe(keys, cells));
  Flow flow = after_store(input, "over", origin, [&](const StateOptions& options) {
    return add_over_aggregate(graph_, project(input, cells, Keys::of_groups, keys), options, over.frame, accumulators);
  });
  std::ranges::move(input.new_cells(cells.size(), over.calls), std::back_inserter(columns));
  flow.columns = std::move(columns);
  return filter_late(flow, demand.time);
}

Flow Lowering::lower(const Relation& relation, const op::Rank& rank, const Demand& demand) {
  using Method = op::Rank::Method;
  if (!rank.limit)
    relation.at.fail(
        "ROW_NUMBER needs a query around it that keeps the first rows, as with WHERE n <= 10, or else QUALIFY");
  Exprs read = rank.partition;
  for (const Ordering& ordering : rank.order) read.push_back(ordering.value);
  std::optional<TimeRequest> time;
  if (rank.method == Method::first_row) time = {rank.order.front().value->column, Lateness()};
  if (rank.method == Method::within_windows)
    time = {*window_end_among(rank.partition, relation.input()), Lateness{window_of_each_time()}};
  const Flow input = lower_input(relation.input(), demand.needed, read, time);

  Exprs cells;
  Exprs columns = input.carry(demand.needed, cells);
  Ranking ranking{.limit = static_cast<std::size_t>(*rank.limit)};
  std::string origin = fmt::format("the first {}", *rank.limit);
  for (const auto& [value, is_descending, nulls_first] : rank.order) {
    const Expr cell = input.value(value);
    if (rank.method != Method::first_row)
      ranking.order.push_back({value->type, cell_for(cell, cells), is_descending, nulls_first});
    origin += fmt::format(" by {}{}{}", cell->text, is_descending ? " DESC" : "", nulls_first ? "" : " NULLS LAST");
    // As in Flink, the later of two rows with the same time is the last one.
    ranking.prefers_later = rank.order.size() == 1 && is_descending && value->type.is_timestamp() && rank.limit == 1;
  }
  const Exprs keys = input.values(rank.partition);
  origin += " of " + input.describe(keys, cells);
  const std::size_t number = cells.size();
  const bool is_numbered = demand.needed.back() && rank.limit != 1;
  if (rank.method == Method::top_rows) cells.push_back(input.weight_or_one());
  Flow flow = after_store(input, rank.method == Method::first_row ? "first" : "top",
                          (is_numbered ? "numbers of " : "") + origin, [&](const StateOptions& options) {
                            const KeyedRows rows = project(input, cells, Keys::of_groups, keys);
                            if (rank.method == Method::first_row) return add_first_rows(graph_, rows, options);
                            if (rank.method == Method::within_windows)
                              return add_window_ranking(graph_, rows, options.name, ranking);
                            return add_top_rows(graph_, rows, options, {ranking, input.weight != nullptr, is_numbered});
                          });
  columns.push_back(is_numbered ? input.new_cell(number, TypeId::int64, "ROW_NUMBER()") : integer_constant(1));
  flow.columns = std::move(columns);
  if (relation.is_updated) {
    note_changes(flow, {&input});
    flow.weight = weight_at(number + 1);
  }
  return filter_late(flow, demand.time);
}

Flow Lowering::lower(const Relation& relation, const op::Match& match, const Demand& demand) {
  Exprs read = match.partition;
  read.insert(read.end(), match.cells.begin(), match.cells.end());
  const Flow input = lower_input(relation.input(), {}, read, TimeRequest{match.time, Lateness()});
  const Exprs keys = input.values(match.partition);
  const Exprs row{call_built_in("ROW", match.cells.empty() ? Exprs{integer_constant(0)} : input.values(match.cells))};
  std::string origin = "matches of " + match.pattern.rules.describe();
  for (const MatchExpressions& condition : match.pattern.conditions)
    origin += " where " + list_texts(condition.expressions);
  origin += fmt::format(" with {} in {}", list_texts(match.pattern.measures.expressions), input.describe(keys, row));
  Flow flow = after_store(input, "match", origin, [&](const StateOptions& options) {
    return add_row_pattern(graph_, project(input, row, Keys::of_groups, keys), options.name, match.pattern);
  });
  for (const PlanColumn& column : relation.columns) flow.columns.push_back(column_at(flow.columns.size(), column.type));
  return filter_late(flow, demand.time);
}

}  // namespace millrace::detail::sql
