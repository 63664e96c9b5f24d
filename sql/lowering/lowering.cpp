// The relations that keep no state, and what all relations share.
#include <millrace/sql/lowering/lowering.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/sql/functions/function.hpp>
#include <millrace/sql/operators/event_time.hpp>
#include <millrace/sql/operators/upserts.hpp>
#include <millrace/sql/tables/options.hpp>

namespace millrace::detail::sql {
namespace {

std::string numbered(const std::string& name, std::map<std::string, int>& counts) {
  const int number = ++counts[name];
  return number == 1 ? name : fmt::format("{}-{}", name, number);
}

// A store's summary starts with its types, which say less than the query does. Any remarks follow a semicolon.
void summarize_store(Node& node, const std::string& name, const std::string& origin) {
  auto* operation = std::get_if<OperatorNode>(&node.role);
  if (operation == nullptr) return;
  for (StoreDescription& store : operation->stores) {
    if (store.name == name) store.summary.replace(0, store.summary.find("; "), shortened(origin));
  }
}

}  // namespace

TableSource& Job::source_of(const std::shared_ptr<const Table>& table) {
  return sources.try_emplace(table.get(), graph, table, deployment, idle_timeout).first->second;
}

Lowering::Lowering(Job& job, const std::string& name, std::optional<Duration> time_to_live)
    : job_(job),
      graph_(job.graph),
      name_(numbered(as_topic_name(name), job.query_names)),
      time_to_live_(time_to_live) {}

Flow Lowering::lower(const Relation& relation, Demand demand) {
  demand.needed.resize(relation.columns.size());
  return relation.at.blame([&] {
    return std::visit([&](const auto& operation) { return lower(relation, operation, demand); }, relation.operation);
  });
}

Flow Lowering::lower_input(const Relation& input, ColumnSet needed, const Exprs& expressions,
                           const std::optional<TimeRequest>& time) {
  needed.resize(input.columns.size());
  for (const Expr& expression : expressions) add_columns(expression, needed);
  const Flow flow = lower(input, {needed, time});
  // An expression is copied to each place that uses its column, so a large one is computed first.
  constexpr std::size_t largest_copied = 8;
  const bool has_large =
      std::ranges::any_of(flow.columns, [](const Expr& column) { return column->size > largest_copied; });
  return has_large ? settle(flow, needed) : flow;
}

KeyedRows Lowering::project(const Flow& flow, const Exprs& cells, Keys use, const Exprs& keys) {
  if (flow.weight) {
    for (const Exprs& expressions : {Exprs{flow.condition}, cells, keys}) require_repeatable(expressions);
  }
  return add_projection(graph_, flow.edge, {flow.condition, cells, use, keys});
}

Flow Lowering::after(const Flow& input, const std::string& origin, const std::function<Edge()>& add) {
  const std::string text = shortened(origin);
  auto known = edges_.find(text);
  if (known == edges_.end()) known = edges_.emplace(text, add()).first;
  return {.edge = known->second, .origin = text, .depth = input.depth + 1};
}

Flow Lowering::after_store(const Flow& input, const std::string& kind, const std::string& origin,
                           const std::function<Edge(const StateOptions&)>& add) {
  Flow flow = after(input, origin, [&] {
    const std::string name = numbered(name_ + '-' + kind, store_counts_);
    graph_.meanings.push_back({"the query", shortened(origin), {name}});
    const std::size_t first_node = graph_.nodes.size();
    const Edge results = add({name, time_to_live_});
    for (Node& node : std::span(graph_.nodes).subspan(first_node)) summarize_store(node, name, origin);
    return results;
  });
  flow.store = graph_.operator_at(flow.edge).stores.front().name;
  return flow;
}

void Lowering::note_changes(const Flow& flow, std::initializer_list<const Flow*> inputs) {
  OperatorNode& node = graph_.operator_at(flow.edge);
  node.updates_results = true;
  std::vector<int>& tables = node.table_inputs;
  tables.clear();
  for (int number = 0; const Flow* input : inputs) {
    if (input->weight) tables.push_back(number);
    ++number;
  }
}

// The flow keeps its origin, so that stores do not depend on where a plan settles.
Flow Lowering::settle(Flow flow, const ColumnSet& needed) {
  ColumnSet computed = needed;
  for (std::size_t index = 0; index < flow.columns.size(); ++index)
    computed[index] = needed[index] && !flow.columns[index]->is_constant();
  Exprs cells;
  const Exprs columns = flow.carry(computed, cells);
  if (flow.weight) cells.push_back(flow.weight);
  flow.edge = after(flow, "settled " + flow.describe({}, cells), [&] { return project(flow, cells).edge; }).edge;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (computed[index] || !needed[index]) flow.columns[index] = columns[index];
  }
  if (flow.weight) flow.weight = weight_at(cells.size() - 1);
  flow.met_conditions = flow.conditions();
  flow.condition = nullptr;
  return flow;
}

Flow Lowering::filter_late(Flow flow, const std::optional<TimeRequest>& time) {
  if (!time || !time->lateness) return flow;
  const std::optional<Window>& window = time->lateness->window;
  const std::string origin =
      fmt::format("{} in time for {}", flow.origin, window ? describe(window->shape()) : "the watermark");
  flow.edge = after(flow, origin, [&] { return add_lateness(graph_, flow.edge, *time->lateness); }).edge;
  flow.origin = shortened(origin);
  return flow;
}

Flow Lowering::retime(const Flow& flow, const Demand& demand, Duration lag, Duration lead) {
  if (!demand.time) return flow;
  Flow timed = flow;
  const Expression& time = *flow.columns[demand.time->column];
  timed.origin = shortened(fmt::format("{} at {}", flow.origin, time.text));
  timed.edge = after(flow, timed.origin, [&] { return add_retiming(graph_, flow.edge, time.column, lag, lead); }).edge;
  return filter_late(timed, demand.time);
}

// Late rows are set aside before WHERE is applied, while they still have all their columns.
Flow Lowering::lower(const Relation& relation, const op::Scan& scan, const Demand& demand) {
  const Table& table = *scan.table;
  TableSource& source = job_.source_of(scan.table);
  if (demand.time && table.is_inferred) source.take_time_from(demand.time->column);
  Flow flow{.edge = source.read(demand.needed), .origin = source.origin()};
  for (std::size_t index = 0; index < relation.columns.size(); ++index)
    flow.columns.push_back(demand.needed[index] ? source.column(index) : null_of(relation.columns[index].type));
  if (table.is_updated()) {
    return table.primary_key.empty() ? changes_of(table, demand.needed, flow)
                                     : changes_of(table, demand.needed, lower_versions(relation, demand.needed));
  }
  if (!demand.time) return flow;
  flow.origin += " at " + source.column(demand.time->column)->text;
  if (!demand.time->lateness) return flow;
  const std::optional<Window>& window = demand.time->lateness->window;
  flow.edge = source.on_time(*demand.time->lateness);
  flow.origin += window ? " for " + describe(window->shape()) : " in order";
  return flow;
}

Flow Lowering::changes_of(const Table& table, const ColumnSet& needed, Flow flow) {
  Exprs cells;
  Flow changes;
  if (table.primary_key.empty()) {
    cells.resize(table.columns.size());
    changes =
        after(flow, "changes of " + flow.origin, [&] { return add_change_splitter(graph_, flow.edge, cells.size()); });
  } else {
    std::vector<DataType> keys;
    keys.reserve(table.primary_key.size());
    for (const std::size_t column : table.primary_key) keys.push_back(table.columns[column].type);
    Exprs columns = flow.carry(needed, cells);
    changes = after_store(flow, "table", "changes of " + flow.describe({}, cells), [&](const StateOptions& options) {
      KeyedRows rows = project(flow, cells, Keys::of_table);
      rows.keys = keys;
      return add_changes_of_table(graph_, rows, options.name);
    });
    flow.columns = std::move(columns);
  }
  changes.columns = flow.columns;
  changes.weight = weight_at(cells.size());
  return changes;
}

Flow Lowering::lower(const Relation& relation, const op::Project& project, const Demand& demand) {
  Exprs read{project.condition};
  for (std::size_t index = 0; index < project.values.size(); ++index) {
    if (demand.needed[index]) read.push_back(project.values[index]);
  }
  std::optional<TimeRequest> time = demand.time;
  if (time) time->column = project.values[time->column]->column;
  Flow flow = lower_input(relation.input(), {}, read, time);
  Exprs columns;
  for (const Expr& value : project.values)
    columns.push_back(demand.needed[columns.size()] ? flow.value(value) : null_of(value->type));
  flow.condition = all_of({flow.condition, flow.value(project.condition)});
  flow.columns = std::move(columns);
  return flow;
}

Flow Lowering::lower(const Relation& relation, const op::Union& /*all*/, const Demand& demand) {
  std::vector<std::pair<Flow, Exprs>> inputs;
  std::string origin;
  for (const RelationPointer& input : relation.inputs) {
    auto& [flow, cells] = inputs.emplace_back(lower(*input, demand), Exprs());
    for (std::size_t index = 0; index < flow.columns.size(); ++index) {
      if (demand.needed[index]) cells.push_back(flow.columns[index]);
    }
    if (relation.is_updated) cells.push_back(flow.weight_or_one());
    origin += (origin.empty() ? "union of " : " and ") + flow.describe({}, cells);
  }
  Flow merged = after({}, origin, [&] {
    std::vector<Edge> edges;
    edges.reserve(inputs.size());
    for (const auto& [flow, cells] : inputs) edges.push_back(project(flow, cells).edge);
    return graph_.add_merge(edges);
  });
  std::size_t cell = 0;
  for (const PlanColumn& column : relation.columns)
    merged.columns.push_back(demand.needed[merged.columns.size()] ? column_at(cell++, column.type)
                                                                  : null_of(column.type));
  if (relation.is_updated) merged.weight = weight_at(cell);
  return merged;
}

Flow Lowering::lower(const Relation& relation, const op::Unnest& unnest, const Demand& demand) {
  const Flow input = lower_input(relation.input(), demand.needed, {unnest.collection}, demand.time);
  Exprs cells;
  Exprs columns = input.carry(demand.needed, cells);
  const Expr weight = input.weight ? weight_at(cell_for(input.weight, cells)) : nullptr;
  const std::size_t number = cells.size();
  const DataType collection = cells.emplace_back(input.value(unnest.collection))->type;
  Flow flow = after(input, (unnest.keeps_empty ? "left unnest of " : "unnest of ") + input.describe({}, cells),
                    [&] { return add_unnest(graph_, project(input, cells), unnest.keeps_empty); });
  for (std::size_t part = 0; part < collection.parts.size(); ++part)
    columns.push_back(input.new_cell(number + 1 + part, collection.parts[part], fmt::format("ELEMENT({})", part)));
  if (const Expr element = columns.back(); unnest.spreads_rows()) {
    columns.pop_back();
    for (const std::string& field : element->type.names)
      columns.push_back(call_built_in(".", {element, text_constant(field)}));
  }
  columns.push_back(input.new_cell(number, TypeId::int32, "ORDINALITY()"));
  flow.columns = std::move(columns);
  flow.weight = weight;
  return flow;
}

}  // namespace millrace::detail::sql
