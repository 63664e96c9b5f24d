// Joins.
#include <algorithm>

#include <fmt/format.h>

#include <millrace/engine/operators/processors/time_order.hpp>
#include <millrace/sql/lowering/lowering.hpp>
#include <millrace/sql/operators/event_time.hpp>
#include <millrace/sql/operators/joins.hpp>
#include <millrace/sql/planner/extremes.hpp>

namespace millrace::detail::sql {
namespace {

using JoinMethod = op::Join::Method;

std::optional<TimeRequest> time_for_side(const op::Join& join, std::size_t side,
                                         const std::optional<TimeRequest>& wanted) {
  if (join.method == JoinMethod::regular) return std::nullopt;
  // A temporal join passes its left rows on with their own times, and takes late ones too.
  if (join.method == JoinMethod::temporal) return TimeRequest{join.times[0], wanted ? wanted->lateness : std::nullopt};
  return TimeRequest{join.times[side],
                     join.method == JoinMethod::window ? Lateness{window_of_each_time()} : Lateness()};
}

struct JoinInput {
  Flow flow;
  Exprs keys;
  Exprs cells;
  /// The side's columns, over the cells of a result.
  Exprs columns;
};

}  // namespace

// The flow's records are a table's rows.
Flow Lowering::lower_versions(const Relation& relation, const ColumnSet& needed) {
  if (const auto* projection = relation.as<op::Project>()) {
    ColumnSet read(relation.input().columns.size());
    add_columns(projection->condition, read);
    for (const Expr& value : projection->values) add_columns(value, read);
    Flow flow = lower_versions(relation.input(), read);
    flow.condition = all_of({flow.condition, flow.value(projection->condition)});
    flow.columns = flow.values(projection->values);
    return flow;
  }
  const auto* scan = relation.as<op::Scan>();
  const Relation& rows = scan != nullptr ? relation : relation.input();
  const ColumnList key_columns = scan != nullptr ? scan->table->primary_key : *versioned_key_of(relation);
  Exprs key_values;
  for (const std::size_t column : key_columns) key_values.push_back(column_at(column, rows.columns[column].type));
  if (scan != nullptr && scan->table->is_updated()) {
    TableSource& source = job_.source_of(scan->table);
    Flow flow{.edge = source.read(needed)};
    for (std::size_t index = 0; index < rows.columns.size(); ++index) flow.columns.push_back(source.column(index));
    flow.origin = fmt::format("{} by {}", source.origin(), list_texts(flow.values(key_values)));
    if (scan->table->time_column) flow.origin += " at " + flow.columns[*scan->table->time_column]->text;
    return flow;
  }

  // The rows of a view come in the order of their times, so that a key's latest row is also its last.
  const TimeRequest time = scan != nullptr
                               ? TimeRequest{*scan->table->time_column}
                               : TimeRequest{relation.as<op::Rank>()->order.front().value->column, Lateness()};
  const Flow input = lower_input(rows, needed, key_values, time);
  Exprs cells;
  Exprs columns = input.carry(needed, cells);
  const std::string origin = "versions of " + input.describe(input.values(key_values), cells);
  const auto add_rows = [&] { return project(input, cells, Keys::of_groups, input.values(key_values)); };
  Flow flow = scan != nullptr
                  ? after(input, origin, [&] { return add_rows().edge; })
                  : after_store(input, "versions", origin, [&](const StateOptions& options) {
                      const KeyedRows versions = add_rows();
                      return add_time_order(graph_, versions.partitioned(graph_, options.name), options.name,
                                            row_objects(versions.keys), row_objects(versions.values), false);
                    });
  flow.columns = std::move(columns);
  if (scan == nullptr) flow.columns.push_back(integer_constant(1));
  return flow;
}

Flow Lowering::lower(const Relation& relation, const op::Join& join, const Demand& demand) {
  const bool is_temporal = join.method == JoinMethod::temporal;
  const bool takes_changes = join.method == JoinMethod::regular && (relation.is_updated || time_to_live_);
  ColumnSet needed = demand.needed;
  add_columns(join.residual, needed);
  if (demand.time && join.method == JoinMethod::interval) needed[demand.time->column] = true;
  const auto middle = needed.begin() + std::ssize(relation.input(0).columns);
  const std::array<ColumnSet, 2> of_side{ColumnSet(needed.begin(), middle), ColumnSet(middle, needed.end())};

  // The operators know only left joins, so the sides of a right join change places.
  const std::array<std::size_t, 2> order =
      join.type == JoinType::right ? std::array<std::size_t, 2>{1, 0} : std::array<std::size_t, 2>{0, 1};
  std::array<JoinInput, 2> inputs;
  std::size_t width = 0;
  std::string origin;
  for (const std::size_t side : order) {
    auto& [flow, keys, cells, columns] = inputs[side];
    flow = is_temporal && side == 1 ? lower_versions(relation.input(1), of_side[1])
                                    : lower_input(relation.input(side), of_side[side], join.keys[side],
                                                  time_for_side(join, side, demand.time));
    keys = flow.values(join.keys[side]);
    columns = flow.carry(of_side[side], cells, width, side == order[0] ? "left." : "right.");
    if (takes_changes) cells.push_back(flow.weight_or_one());
    width += cells.size();
    origin += (origin.empty() ? "" : " and ") + shortened(flow.describe(keys, cells));
  }
  Exprs columns = inputs[0].columns;
  columns.insert(columns.end(), inputs[1].columns.begin(), inputs[1].columns.end());
  const Expr residual = substitute(join.residual, columns);
  if (takes_changes && relation.is_updated) require_repeatable({residual});
  const JoinBounds bounds = order[0] == 0 ? join.bounds : JoinBounds{join.bounds.after, join.bounds.before};
  const JoinKind kind = join.type == JoinType::inner  ? JoinKind::inner
                        : join.type == JoinType::full ? JoinKind::outer
                                                      : JoinKind::left;
  constexpr std::array kinds{"inner", "left", "full"};
  constexpr std::array methods{"regular", "interval", "window", "temporal"};
  origin = fmt::format("{} {} join of {}{}{}", kinds[static_cast<std::size_t>(kind)],
                       methods[static_cast<std::size_t>(join.method)], origin, residual ? " on " : "",
                       residual ? residual->text : "");

  Flow flow = after_store({}, "join", origin, [&](const StateOptions& options) {
    const auto rows_of_side = [&](std::size_t side) {
      Flow rows = inputs[side].flow;
      if (const std::optional<ExtremeFilter> filter = find_extreme_filter(relation, side)) {
        rows.edge = add_extreme_filter(graph_, rows.edge, std::exchange(rows.condition, nullptr),
                                       {rows.value(filter->score), filter->wants_highest, rows.values(filter->group)});
      }
      return project(rows, inputs[side].cells, is_temporal && side == 1 ? Keys::of_table : Keys::of_join,
                     inputs[side].keys);
    };
    const RowJoin rows{options, rows_of_side(order[0]), rows_of_side(order[1]), kind, residual};
    if (join.method == JoinMethod::regular)
      return takes_changes ? add_regular_join(graph_, rows) : add_unbounded_join(graph_, rows);
    return is_temporal ? add_temporal_join(graph_, rows) : add_interval_join(graph_, rows, bounds);
  });
  flow.columns = std::move(columns);
  if (relation.is_updated) {
    note_changes(flow, {&inputs[order[0]].flow, &inputs[order[1]].flow});
    flow.weight = weight_at(width - 1);
  }
  if (is_temporal || !demand.time) return flow;
  if (join.method == JoinMethod::window) return filter_late(flow, demand.time);
  // A pair has the time of its later row.
  return retime(flow, demand, demand.time->column < of_side[0].size() ? join.bounds.after : join.bounds.before, {});
}

}  // namespace millrace::detail::sql
