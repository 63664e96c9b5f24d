#include <millrace/sql/session.hpp>

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/sql/binder/query_binder.hpp>
#include <millrace/sql/functions/casts.hpp>
#include <millrace/sql/functions/sealing.hpp>
#include <millrace/sql/syntax/parser.hpp>

namespace millrace::detail::sql {
namespace {

// Returns the table with only the columns that INSERT writes.
Table as_written(const Table& declared) {
  Table table = declared;
  table.columns.clear();
  std::vector<std::size_t> moved_to;
  for (const TableColumn& column : declared.columns) {
    if (column.metadata && !column.is_virtual)
      declared.name.at.refuse("writing metadata", fmt::format("declare '{}' VIRTUAL", column.name));
    moved_to.push_back(table.columns.size());
    if (column.is_physical()) table.columns.push_back(column);
  }
  for (std::vector<std::size_t>* columns : {&table.primary_key, &table.key_columns}) {
    for (std::size_t& column : *columns) column = moved_to[column];
  }
  return table;
}

// Returns the query's value for each of the table's columns.
Exprs values_for(const Table& table, const Insert& statement, const Relation& rows) {
  const std::vector<std::string> names = table.column_names();
  Exprs given = rows.column_values();
  const std::size_t wanted = statement.columns.empty() ? names.size() : statement.columns.size();
  if (given.size() != wanted) {
    statement.query->at.fail(shortened(fmt::format("the query has {} columns ({}), and the INSERT needs {}",
                                                   given.size(), fmt::join(names_of(rows), ", "), wanted)));
  }
  if (statement.columns.empty()) return given;
  Exprs values(names.size());
  for (auto value = given.begin(); const Name& column : statement.columns) {
    const std::size_t index = std::ranges::find(names, column.text) - names.begin();
    if (index == names.size())
      column.at.fail(fmt::format("the table has no column '{}' to write{}", column.text, suggest(column.text, names)));
    if (std::exchange(values[index], *value++)) column.at.fail("this column is listed twice");
  }
  std::ranges::replace(values, nullptr, null_of({}));
  return values;
}

Expr required(const TableColumn& column, const Expr& value) {
  return make_call("NOT_NULL", value->type, {value}, each_row([name = column.name](Value& out, Arguments in) {
                     if (in[0].is_null)
                       throw Error(fmt::format("column '{}' is NOT NULL, or part of the key, and gets a NULL", name));
                     out = in[0];
                   }));
}

// Whether different values stay different when they are cast.
bool widens(const DataType& from, const DataType& to) {
  return from == to || (!to.is_real() && !to.is_nested() && from.id <= TypeId::decimal && common_type(from, to) == to);
}

}  // namespace

Expr assigned_to(const TableColumn& column, const Expr& value, Position at, Zone zone) {
  if (!is_assignable(value->type, column.type)) {
    at.fail(fmt::format("column '{}' is a {}, and the query gives it a {}; use CAST", column.name,
                        to_string(column.type), to_string(value->type)));
  }
  const Expr converted = at.blame([&] { return cast(value, column.type, zone); });
  return column.is_required ? required(column, converted) : converted;
}

const Script& Session::keep_sql(Script script) {
  const Script& kept = keep(std::move(script));
  for (Tokens tokens(kept); tokens.peek().kind != Token::Kind::end; tokens.take()) {
    const std::string name = upper_case(tokens.peek().text);
    catalog_.is_confidential |= (name == "SEAL" || name == "UNSEAL") && tokens.peek(1).keyword == "(";
  }
  return kept;
}

void Session::insert(const Insert& statement) {
  const Table table = as_written(catalog_.table_to_write(statement.table));
  const Position at = statement.query->at;
  const RelationPointer rows = QueryBinder(catalog_).relation(*statement.query);
  const Exprs given = values_for(table, statement, *rows);
  Exprs values;
  for (const TableColumn& column : table.columns)
    values.push_back(assigned_to(column, given[values.size()], at, catalog_.zone));
  if (catalog_.is_confidential) std::ranges::transform(values, values.begin(), as_confidential);
  Relation written = *make_project(at, rows, {values}, table.column_names());
  catalog_.note_whole_uses(whole_uses_of(written));
  // A check for nulls and a wider type leave a key unique.
  Exprs as_keys = given;
  for (std::size_t index = 0; index < given.size(); ++index)
    as_keys[index] = widens(given[index]->type, values[index]->type) ? given[index] : values[index];
  written.unique_key = make_project(at, rows, {as_keys}, table.column_names())->unique_key;
  Lowering(job_, table.name.text, catalog_.time_to_live)
      .write({std::make_shared<Relation>(written), values.size()}, table, false);
}

void Session::select(const Query& query) {
  if (std::exchange(has_bare_select_, true)) query.at.fail("a script may have one SELECT without INSERT INTO");
  const Output output = QueryBinder(catalog_).output(query);
  const Relation& rows = *output.relation;
  catalog_.note_whole_uses(whole_uses_of(rows));
  Table table{.name = {result_topic, query.at}, .topics = {result_topic}};
  for (const PlanColumn& column : std::span(rows.columns).first(output.width))
    table.columns.push_back({column.name, column.type});
  if (rows.unique_key && output.order.empty()) {
    table.connector = Connector::upsert_kafka;
    table.key_columns = table.primary_key = *rows.unique_key;
  }
  Lowering(job_, result_topic, catalog_.time_to_live).write(output, table, true);
}

void Session::describe(const Describe& statement) {
  if (!job_.deployment.takes_requests) statement.name.at.refuse("DESCRIBE within a C++ program");
  const RelationPointer rows =
      statement.is_path ? catalog_.find_file(statement.name, "") : catalog_.find(statement.name);
  for (const PlanColumn& column : rows->columns)
    description_ += fmt::format("{} {}\n", printable_line(column.name), to_string(column.type));
}

void Session::execute(Script script) {
  for (const Statement& statement : parse_script(keep_sql(std::move(script)))) {
    if (const auto* table = std::get_if<CreateTable>(&statement)) {
      catalog_.create_table(*table);
    } else if (const auto* view = std::get_if<NamedQuery>(&statement)) {
      catalog_.add_view(view->name, QueryBinder(catalog_).relation(*view->query, view->columns));
    } else if (const auto* option = std::get_if<Option>(&statement)) {
      catalog_.set(*option);
      if (std::exchange(job_.idle_timeout, catalog_.idle_timeout) != catalog_.idle_timeout && !job_.sources.empty())
        option->key.at.fail("set the idle timeout before the first query");
    } else if (const auto* described = std::get_if<Describe>(&statement)) {
      describe(*described);
    } else {
      const auto* insertion = std::get_if<Insert>(&statement);
      insertion != nullptr ? insert(*insertion) : select(*std::get<std::shared_ptr<const Query>>(statement));
      has_outputs_ = true;
    }
  }
}

}  // namespace millrace::detail::sql
