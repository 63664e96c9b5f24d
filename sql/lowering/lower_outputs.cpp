// Writes a query's rows to a table.
#include <algorithm>

#include <fmt/format.h>

#include <millrace/sql/lowering/lowering.hpp>
#include <millrace/sql/operators/final_rows.hpp>
#include <millrace/sql/operators/upserts.hpp>
#include <millrace/sql/planner/sealing_checks.hpp>
#include <millrace/sql/tables/sink.hpp>

namespace millrace::detail::sql {
namespace {

ColumnSet all_columns_of(const Relation& relation) {
  ColumnSet all(relation.columns.size(), true);
  return all;
}

// A range selects each result by its own time. Rows that are gathered until the end of the input no longer have one.
void refuse_range(const Relation& relation, const Deployment& deployment) {
  if (!deployment.has_range) return;
  relation.at.fail(
      "--from and --to select results by their times, but this query's rows are final only at the end of the input. "
      "Limit "
      "the input with WHERE, or group by window_start and window_end, and leave out ORDER BY");
}

}  // namespace

Edge Lowering::rows_of(const Relation& relation) {
  check_sealing(relation);
  const Flow flow = lower(relation, {all_columns_of(relation)});
  return project(flow, flow.columns).edge;
}

void Lowering::write_upserts(const Output& output, const Flow& flow, const Table& table) {
  const Relation& relation = *output.relation;
  Exprs keys;
  for (const std::size_t column : table.primary_key) keys.push_back(flow.columns[column]);
  Exprs cells = flow.columns;
  if (flow.weight) cells.push_back(flow.weight);
  const auto is_in_key = [&](std::size_t column) { return std::ranges::count(table.primary_key, column) > 0; };
  const auto add_rows = [&] { return project(flow, cells, Keys::of_groups, keys); };
  Edge rows;
  if (!flow.weight) {
    rows = add_rows().edge;
  } else if (relation.unique_key && std::ranges::all_of(*relation.unique_key, is_in_key)) {
    // A row that an edited query no longer gives, or gives under another key, would stay in the table.
    if (!flow.store.empty())
      graph_.meanings.push_back({"which rows are written", shortened(flow.describe(keys, {})), {flow.store}});
    // Only the key of a row that is taken back is used, so its other cells may be volatile.
    require_repeatable(keys);
    require_repeatable({flow.condition});
    rows = add_upserts_of_unique_rows(
        graph_, add_projection(graph_, flow.edge, {flow.condition, cells, Keys::of_groups, keys}));
  } else {
    const Flow upserts =
        after_store(flow, "upserts", "upserts of " + flow.describe(keys, cells),
                    [&](const StateOptions& options) { return add_upserts(graph_, add_rows(), options); });
    note_changes(upserts, {&flow});
    rows = upserts.edge;
  }
  const bool gets_final_rows = job_.deployment.outputs == Deployment::Outputs::files && !table.is_read_model();
  if (gets_final_rows) refuse_range(relation, job_.deployment);
  if (gets_final_rows)
    rows = add_final_rows(graph_, {rows, types_of(keys), types_of(flow.columns)}, name_ + "-final", false, {});
  add_table_sink(graph_, rows, table, !gets_final_rows, job_.deployment);
}

void Lowering::write(const Output& output, const Table& table, bool is_bare) {
  const Relation& relation = *output.relation;
  check_sealing(relation, table.primary_key);
  const Flow flow = lower(relation, {all_columns_of(relation)});
  if (table.connector == Connector::upsert_kafka || table.is_read_model() ||
      (table.connector == Connector::filesystem && !table.primary_key.empty()))
    return write_upserts(output, flow, table);
  if (!flow.weight && output.order.empty())
    return add_table_sink(graph_, project(flow, flow.columns).edge, table, false, job_.deployment);

  if (!is_bare && table.connector == Connector::kafka) {
    relation.at.fail(
        fmt::format("this query changes its rows, and table '{}' can only have rows added. Give that table "
                    "a PRIMARY KEY and the connector 'upsert-kafka', or group by window_start and window_end",
                    table.name.text));
  }
  if (job_.deployment.outputs == Deployment::Outputs::topics) {
    relation.at.fail(flow.weight
                         ? "this query changes its rows, and they have no key. For a topic, declare a table with a "
                           "PRIMARY KEY, and use INSERT INTO"
                         : "ORDER BY needs the end of the input, so it works only in a replay to files");
  }
  refuse_range(relation, job_.deployment);
  std::vector<SortKey> order;
  order.reserve(output.order.size());
  for (const auto& [value, is_descending, nulls_first] : output.order)
    order.push_back({value->type, value->column, is_descending, nulls_first});
  Exprs cells = flow.columns;
  cells.push_back(flow.weight_or_one());
  const Edge rows = add_final_rows(graph_, project(flow, cells, Keys::of_groups), name_ + "-final", true, order);
  add_table_sink(graph_, rows, table, false, job_.deployment);
}

}  // namespace millrace::detail::sql
