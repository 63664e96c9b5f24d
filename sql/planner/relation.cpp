#include <millrace/sql/planner/relation.hpp>

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

namespace millrace::detail::sql {
namespace {

// A view that is used twice is planned twice, so a few views can make a huge tree.
constexpr std::size_t most_operators = 500;

bool is_window_role(TimeRole role) { return role >= TimeRole::window_start; }

// Returns a relation that has its input's columns. Of their roles it keeps those for which `keeps` is true.
template <class Keeps>
Relation extending(Position at, const RelationPointer& input, const Keeps& keeps) {
  Relation relation{.at = at, .inputs = {input}, .columns = input->columns, .is_updated = input->is_updated};
  for (std::size_t index = 0; index < relation.columns.size(); ++index) {
    if (!keeps(index, relation.columns[index].role)) relation.columns[index].role = TimeRole::none;
  }
  return relation;
}

// Returns where the input's columns are among the values, if they all are.
std::optional<ColumnList> find_among(const std::optional<ColumnList>& columns, const Exprs& values) {
  if (!columns) return std::nullopt;
  ColumnList found;
  for (const std::size_t column : *columns) {
    const auto is_it = [&](const Expr& value) { return value->is_column() && value->column == column; };
    if (found.emplace_back(std::ranges::find_if(values, is_it) - values.begin()) == values.size()) return std::nullopt;
  }
  return found;
}

std::optional<ColumnList> plain_columns(const Exprs& values) {
  if (!std::ranges::all_of(values, &Expression::is_column)) return std::nullopt;
  ColumnList columns;
  for (const Expr& value : values) columns.push_back(value->column);
  return columns;
}

// Whether the ranking keeps one row of each key, which it chooses by event time alone.
bool picks_by_time(const op::Rank& rank, const Relation& input, bool is_descending) {
  return rank.limit == 1 && !input.is_updated && rank.order.size() == 1 &&
         rank.order.front().is_descending == is_descending &&
         role_of(rank.order.front().value, input) == TimeRole::event_time;
}

}  // namespace

Exprs Relation::column_values() const {
  Exprs values;
  for (const PlanColumn& column : columns) values.push_back(column_at(values.size(), column.type));
  return values;
}

std::vector<std::string> names_of(const Relation& relation) {
  std::vector<std::string> names;
  names.reserve(relation.columns.size());
  for (const PlanColumn& column : relation.columns) names.push_back(column.name);
  return names;
}

TimeRole role_of(const Expr& value, const Relation& input) {
  return value->is_column() ? input.columns[value->column].role : TimeRole::none;
}

std::optional<std::size_t> window_end_among(const Exprs& values, const Relation& input) {
  const auto role = [&](const Expr& value) { return role_of(value, input); };
  const auto end = std::ranges::find(values, TimeRole::window_end, role);
  if (end == values.end() || std::ranges::count(values, TimeRole::window_start, role) == 0) return std::nullopt;
  return (*end)->column;
}

std::optional<ColumnList> versioned_key_of(const Relation& relation) {
  if (const auto* project = relation.as<op::Project>())
    return find_among(versioned_key_of(relation.input()), project->values);
  if (const auto* rank = relation.as<op::Rank>())
    return picks_by_time(*rank, relation.input(), true) ? plain_columns(rank->partition) : std::nullopt;
  const auto* scan = relation.as<op::Scan>();
  if (scan == nullptr || scan->table->primary_key.empty() || !scan->table->time_column) return std::nullopt;
  return scan->table->primary_key;
}

RelationPointer finish_relation(Relation relation) {
  for (const RelationPointer& input : relation.inputs) relation.size += input->size;
  if (relation.size > most_operators)
    relation.at.fail(fmt::format("the query has more than the limit of {} steps, with its views", most_operators));
  if (relation.columns.size() > most_columns)
    relation.at.fail(fmt::format("the query has more than the limit of {} columns", most_columns));
  return std::make_shared<Relation>(std::move(relation));
}

RelationPointer make_scan(Position at, const std::shared_ptr<const Table>& table) {
  Relation scan{.at = at, .operation = op::Scan{table}, .is_updated = table->is_updated()};
  for (const TableColumn& column : table->columns) {
    const bool is_time = table->is_inferred ? column.type.is_timestamp() : table->time_column == scan.columns.size();
    scan.columns.push_back(
        {column.name, column.type, is_time && !scan.is_updated ? TimeRole::event_time : TimeRole::none});
  }
  if (scan.is_updated && !table->primary_key.empty()) scan.unique_key = table->primary_key;
  return finish_relation(std::move(scan));
}

RelationPointer make_project(Position at, const RelationPointer& input, op::Project project,
                             const std::vector<std::string>& names) {
  Relation relation{.at = at,
                    .inputs = {input},
                    .is_updated = input->is_updated,
                    .unique_key = find_among(input->unique_key, project.values)};
  for (const Expr& value : project.values)
    relation.columns.push_back({names[relation.columns.size()], value->type, role_of(value, *input)});
  relation.operation = std::move(project);
  return finish_relation(std::move(relation));
}

RelationPointer make_union(Position at, std::vector<RelationPointer> inputs) {
  Relation relation{.at = at, .operation = op::Union(), .columns = inputs.front()->columns};
  for (const RelationPointer& input : inputs) {
    relation.is_updated |= input->is_updated;
    for (std::size_t index = 0; index < input->columns.size(); ++index) {
      if (input->columns[index].role != relation.columns[index].role) relation.columns[index].role = TimeRole::none;
    }
  }
  relation.inputs = std::move(inputs);
  return finish_relation(std::move(relation));
}

RelationPointer make_unnest(Position at, const RelationPointer& input, const op::Unnest& unnest) {
  Relation relation = extending(at, input, [](std::size_t, TimeRole) { return true; });
  relation.operation = unnest;
  const DataType& collection = unnest.collection->type;
  const bool spreads_rows = unnest.spreads_rows();
  const DataType& parent = spreads_rows ? collection.parts.front() : collection;
  for (std::size_t index = 0; index < parent.parts.size(); ++index) {
    const char* name = collection.id == TypeId::array ? "EXPR$0" : index == 0 ? "KEY" : "VALUE";
    relation.columns.push_back({spreads_rows ? parent.names[index] : name, parent.parts[index]});
  }
  relation.columns.push_back({"ORDINALITY", TypeId::int32});
  return finish_relation(std::move(relation));
}

RelationPointer make_windows(Position at, const RelationPointer& input, const op::Windows& windows) {
  Relation relation = extending(at, input, [](std::size_t, TimeRole) { return false; });
  relation.operation = windows;
  const DataType bound(TypeId::timestamp, 3);
  relation.columns.insert(relation.columns.end(),
                          {{"window_start", bound, TimeRole::window_start},
                           {"window_end", bound, TimeRole::window_end},
                           {"window_time", {input->columns[windows.time].type.id, 3}, TimeRole::window_time}});
  return finish_relation(std::move(relation));
}

RelationPointer make_aggregate(Position at, const RelationPointer& input, const op::Aggregate& aggregate) {
  const bool is_windowed = window_end_among(aggregate.keys, *input).has_value();
  Relation relation{.at = at,
                    .operation = aggregate,
                    .inputs = {input},
                    .is_updated = !is_windowed && (input->is_updated || !aggregate.calls.empty())};
  for (const Expr& key : aggregate.keys) {
    if (!key->type.is_comparable()) at.fail(fmt::format("rows cannot be grouped by a {}", to_string(key->type)));
    const TimeRole role = role_of(key, *input);
    relation.columns.push_back({"", key->type, is_windowed && is_window_role(role) ? role : TimeRole::none});
  }
  for (const AggregateCall& call : aggregate.calls) relation.columns.push_back({"", call.function->type});
  if (relation.is_updated) {
    relation.unique_key.emplace(aggregate.keys.size());
    std::iota(relation.unique_key->begin(), relation.unique_key->end(), 0);
  }
  return finish_relation(std::move(relation));
}

RelationPointer make_over(Position at, const RelationPointer& input, const op::Over& over) {
  Relation relation = extending(at, input, [&](std::size_t index, TimeRole) { return index == over.time; });
  relation.operation = over;
  for (const AggregateCall& call : over.calls) relation.columns.push_back({"", call.function->type});
  return finish_relation(std::move(relation));
}

RelationPointer make_rank(Position at, const RelationPointer& input, op::Rank rank) {
  using Method = op::Rank::Method;
  rank.method = window_end_among(rank.partition, *input) ? Method::within_windows
                : picks_by_time(rank, *input, false)     ? Method::first_row
                                                         : Method::top_rows;
  Relation relation = extending(at, input, [&](std::size_t index, TimeRole role) {
    if (rank.method == Method::first_row) return index == rank.order.front().value->column;
    return rank.method == Method::within_windows && is_window_role(role);
  });
  relation.is_updated = rank.method == Method::top_rows;
  if (relation.is_updated) relation.unique_key = plain_columns(rank.partition);
  if (relation.unique_key && rank.limit != 1) relation.unique_key->push_back(relation.columns.size());
  relation.columns.push_back({"", TypeId::int64});
  relation.operation = std::move(rank);
  return finish_relation(std::move(relation));
}

RelationPointer make_match(Position at, const RelationPointer& input, const op::Match& match,
                           std::vector<PlanColumn> columns) {
  return finish_relation({.at = at, .operation = match, .inputs = {input}, .columns = std::move(columns)});
}

}  // namespace millrace::detail::sql
