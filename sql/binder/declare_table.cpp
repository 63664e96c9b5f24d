// CREATE TABLE.
#include <algorithm>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <fmt/format.h>

#include <millrace/sql/binder/term_binder.hpp>
#include <millrace/sql/functions/casts.hpp>
#include <millrace/sql/tables/inference.hpp>
#include <millrace/sql/tables/options.hpp>
#include <millrace/sql/tables/record_fields.hpp>
#include <millrace/sql/tables/row_decoder.hpp>

namespace millrace::detail::sql {
namespace {

std::size_t column_named(const Table& table, const Name& name) {
  const std::vector<std::string> names = table.column_names();
  const std::size_t index = std::ranges::find(names, name.text) - names.begin();
  if (index == names.size())
    name.at.fail(fmt::format("the table has no column '{}'{}", name.text, suggest(name.text, names)));
  return index;
}

Metadata metadata_for(const ColumnDefinition& column, const Table& table) {
  const bool is_debezium = table.value_format.kind == RecordFormat::Kind::debezium;
  const std::vector<std::string> known(metadata_names.begin(), metadata_names.end() - (is_debezium ? 0 : 2));
  const Name& key = *column.metadata;
  const std::size_t index =
      std::ranges::find(known, key.text.substr(key.text.starts_with("value.") ? 6 : 0)) - known.begin();
  if (index == known.size())
    key.at.fail(fmt::format("the metadata '{}' is not supported{}", key.text, suggest(key.text, known)));
  const auto metadata = static_cast<Metadata>(index);
  const DataType type = type_of_metadata(metadata);
  // These are held alike, so they need no conversion.
  const bool fits = type.is_timestamp() ? column.type.is_timestamp() && column.type.precision >= 3
                    : type.is_integer() ? column.type.is_integer() && column.type.id >= type.id
                                        : column.type == type;
  if (!fits) column.name.at.fail(fmt::format("this metadata is a {}", to_string(type)));
  return metadata;
}

void add_declared_columns(const CreateTable& statement, const Catalog& catalog, Table& table) {
  const std::size_t first = table.columns.size();
  for (const ColumnDefinition& column : statement.columns) {
    if (std::ranges::count(table.columns, column.name.text, &TableColumn::name) > 0)
      column.name.at.fail("the table has a column of this name already");
    TableColumn& added = table.columns.emplace_back(TableColumn{column.name.text, column.type, column.is_required});
    added.is_virtual = column.is_virtual || column.computed;
    if (column.metadata) added.metadata = metadata_for(column, table);
    // The removal of a row would have the metadata of another record than its addition had.
    if (added.metadata && added.metadata != Metadata::change_table && table.is_updated() &&
        statement.primary_key.empty())
      column.name.at.fail("a table whose rows change needs a PRIMARY KEY to have this metadata");
    if (added.metadata == Metadata::timestamp && column.type.id == TypeId::timestamp && catalog.zone != nullptr)
      column.name.at.fail("outside UTC, declare this column as TIMESTAMP_LTZ(3)");
  }
  // A computed column cannot read another.
  Scope scope;
  for (const TableColumn& column : table.columns) scope.columns.push_back({"", column.name, column.type});
  for (std::size_t index = first; const ColumnDefinition& column : statement.columns)
    scope.columns[index++].is_hidden = column.computed.has_value();
  for (std::size_t index = first; const ColumnDefinition& column : statement.columns) {
    TableColumn& added = table.columns[index++];
    if (!column.computed) continue;
    added.computed = TermBinder(catalog, scope).bind(*column.computed);
    added.type = added.computed->type;
  }
}

void set_watermark(const Name& column, const Term& watermark, Table& table) {
  table.time_column = column_named(table, column);
  const TableColumn& time = table.columns[*table.time_column];
  if (time.computed && time.computed->is_volatile)
    column.at.fail("the event time cannot come from a sealed value, since it would be lost with its subject's key");
  if (!time.type.is_timestamp()) {
    column.at.fail(
        fmt::format("a watermark needs a timestamp, and this column is a {}; add a computed column, such as "
                    "`event_time AS TO_TIMESTAMP_LTZ({}, 3)` for milliseconds since 1970",
                    to_string(time.type), time.name));
  }
  const bool has_delay = watermark.is_call("-") && watermark.arguments[1].kind == Term::Kind::literal &&
                         watermark.arguments[1].type.id == TypeId::day_interval &&
                         watermark.arguments[1].value.integer >= 0;
  const Term& base = has_delay ? watermark.arguments[0] : watermark;
  if (base.kind != Term::Kind::name || base.path.size() != 1 || base.path.front().text != column.text)
    watermark.at.refuse("this watermark", fmt::format("write {0}, or {0} - INTERVAL '5' SECOND", column.text));
  if (has_delay) table.max_delay = Duration(watermark.arguments[1].value.integer / 1000);
  ColumnSet read(table.columns.size());
  add_columns(time.computed, read);
  for (std::size_t index = 0; index < read.size(); ++index) {
    if (read[index] && table.columns[index].is_origin())
      column.at.refuse("an event time that depends on the topic, the partition or the offset");
  }
}

std::size_t key_column_named(const Table& table, const Name& name) {
  const std::size_t index = column_named(table, name);
  const TableColumn& column = table.columns[index];
  if (!column.is_physical() || !column.type.is_comparable())
    name.at.fail("a key cannot have a computed column, metadata or a map");
  if (!column.name.starts_with(table.key_prefix))
    name.at.fail("a key's columns must start with the 'key.fields-prefix'");
  return index;
}

void set_keys(const CreateTable& statement, const KeyOptions& options, Table& table) {
  for (const Name& name : statement.primary_key) {
    if (std::ranges::count(table.primary_key, column_named(table, name)) > 0)
      name.at.fail("the key has this column already");
    table.columns[table.primary_key.emplace_back(key_column_named(table, name))].is_required = true;
  }
  if (table.connector == Connector::upsert_kafka) table.key_columns = table.primary_key;
  std::vector<std::string> fields;
  if (options.fields) boost::split(fields, options.fields->text, boost::is_any_of(";"));
  for (const std::string& field : fields)
    table.key_columns.push_back(key_column_named(table, {field, options.fields->at}));
  const auto check_raw = [&](const RecordFormat& format, std::vector<RecordField> all) {
    std::erase_if(all, std::mem_fn(&RecordField::is_only_in_key));
    if (all.empty()) statement.name.at.fail("the table needs a column that its records' values have");
    if (format.kind == RecordFormat::Kind::raw && (all.size() > 1 || !all.front().type.is_text()))
      statement.name.at.refuse("the format 'raw' for anything but one column of STRING or BYTES");
  };
  check_raw(table.value_format, value_fields_of(table));
  if (!table.key_columns.empty()) check_raw(table.key_format, key_fields_of(table));
}

}  // namespace

Table declare_table(const CreateTable& statement, const Catalog& catalog, const Deployment& deployment) {
  Table table{.name = statement.name};
  const KeyOptions keys = apply_options(statement.options, !statement.primary_key.empty(), table);
  const auto is_physical = [](const ColumnDefinition& column) { return !column.computed && !column.metadata; };
  if (table.value_format.kind == RecordFormat::Kind::avro && std::ranges::none_of(statement.columns, is_physical))
    add_registry_columns(table, deployment);
  add_declared_columns(statement, catalog, table);
  if (statement.time_column) set_watermark(*statement.time_column, *statement.watermark, table);
  set_keys(statement, keys, table);
  return table;
}

}  // namespace millrace::detail::sql
