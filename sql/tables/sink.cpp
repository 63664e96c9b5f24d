#include <millrace/sql/tables/sink.hpp>

#include <algorithm>
#include <filesystem>

#include <millrace/connectors/postgres/postgres.hpp>
#include <millrace/engine/operators/read_models/read_model_node.hpp>
#include <millrace/engine/operators/sinks/sink.hpp>
#include <millrace/engine/shuffle/repartition.hpp>
#include <millrace/sql/tables/options.hpp>
#include <millrace/sql/tables/record_fields.hpp>

namespace millrace::detail::sql {
namespace {

// Whether a read model gets the column in its external encoding. The backlog is stored in the encoding that is chosen
// here, so the choice must not change.
bool is_sent_externally(const Table& table, std::size_t column) {
  return table.connector == Connector::elasticsearch || table.columns[column].type.is_number();
}

// A read model takes the digits of a decimal column from its field.
Field describe_database_column(const Table& table, std::size_t index, std::size_t cell, bool is_nullable) {
  const TableColumn& column = table.columns[index];
  const Encoding encoding = is_sent_externally(table, index) ? Encoding::external : Encoding::internal;
  Field field = describe_cell(column.type, cell, column.name, encoding, is_nullable);
  if (column.type.id == TypeId::decimal)
    std::tie(field.precision, field.scale) = std::pair(column.type.precision, column.type.scale);
  return field;
}

Edge add_external_encoding(Graph& graph, Edge input, const Table& table) {
  const auto convert = [table, key = Row(), row = Row()](const Record& record, const Outlet& outlet) mutable {
    const auto copy = [&](std::size_t column, const Value& from, Row& to) {
      to.push_back(from);
      if (is_sent_externally(table, column)) to_external(table.columns[column].type, to.back());
    };
    key.clear();
    row.clear();
    for (const std::size_t column : table.primary_key) copy(column, cells_of(record.key)[key.size()], key);
    while (record.value != nullptr && row.size() < table.columns.size())
      copy(row.size(), cells_of(record.value)[row.size()], row);
    outlet.send({record.info, key.data(), record.value != nullptr ? row.data() : nullptr});
  };
  return graph.add_step("convert numbers", input, convert);
}

std::shared_ptr<Destination> open_database(const Table& table, const Type& key, const Type& value) try {
  if (table.connector == Connector::elasticsearch) return elasticsearch_index(table.search_index)(key, value);
  return postgres_table({table.database, table.database_table})(key, value);
} catch (const SetupError& error) {
  table.name.at.fail(error.what());
}

void add_database_sink(Graph& graph, Edge input, const Table& table) {
  std::vector<Field> key_fields;
  key_fields.reserve(table.primary_key.size());
  for (const std::size_t column : table.primary_key)
    key_fields.push_back(describe_database_column(table, column, key_fields.size(), false));
  std::vector<Field> value_fields;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    if (std::ranges::count(table.primary_key, column) == 0)
      value_fields.push_back(describe_database_column(table, column, column, true));
  }
  const Type& key = describe_fields(Kind::record, key_fields, "Key");
  const Type& value = describe_fields(Kind::record, value_fields);
  const ObjectType& keys = row_objects(key, key_fields.size());
  const ObjectType& values = row_objects(value, table.columns.size());
  const std::string name = table.topics.front();
  add_read_model(graph, {add_repartition(graph, add_external_encoding(graph, input, table), {name, keys, values})},
                 {name, keys, values, open_database(table, key, value)});
}

void request_output_file(const Table& table, Deployment& deployment) {
  if (!deployment.may_read_files)
    table.name.at.fail("only the command replay writes files; declare a table on a topic");
  if (!table.value_format.csv_null.empty()) table.name.at.refuse("writing a file with 'csv.null-literal'");
  std::filesystem::path path = table.path;
  std::error_code unused;
  if (std::filesystem::is_directory(path, unused)) path /= table.topics.front() + table.value_format.file_extension();
  deployment.output_files[table.topics.front()] = table.value_format.file_prefix() + path.string();
}

// A file with typed columns infers the types of a row that is too wide to describe.
FormatTraits written_as(const std::vector<RecordField>& fields) {
  if (fields.size() > max_fields) return {};
  std::vector<Field> described;
  described.reserve(fields.size());
  for (const RecordField& field : fields)
    described.push_back(describe_cell(field.type, field.cell, field.name, Encoding::external));
  return {.writes = &describe_fields(Kind::record, std::move(described))};
}

}  // namespace

void add_table_sink(Graph& graph, Edge input, const Table& table, bool is_keyed, Deployment& deployment) {
  if (table.topic_is_pattern || table.topics.size() > 1)
    table.name.at.fail("a table that is written needs one 'topic'");
  if (table.value_format.kind == RecordFormat::Kind::debezium)
    table.name.at.refuse("writing 'debezium-json'", "use the connector 'upsert-kafka'");
  if (table.is_read_model()) return add_database_sink(graph, input, table);
  if (table.connector == Connector::filesystem) request_output_file(table, deployment);
  request_connections(table, deployment);

  std::vector<RecordField> key_fields = key_fields_of(table);
  for (std::size_t cell = 0; is_keyed && cell < key_fields.size(); ++cell) key_fields[cell].cell = cell;
  const bool has_key = is_keyed || (!key_fields.empty() && !table.is_updated());
  FieldWriter keys(has_key ? table.key_format : RecordFormat(), key_fields);
  FieldWriter values(table.value_format, value_fields_of(table));
  SinkDescription sink{table.topics.front(), is_keyed, {keys.format(), values.format()}, is_keyed};
  sink.schemas.key_traits = written_as(key_fields);
  sink.schemas.value_traits = written_as(value_fields_of(table));
  add_sink(graph, {input}, sink, [=](const Record& record, int, Encoded& out) mutable {
    out.null_key = !has_key;
    out.tombstone = record.value == nullptr;
    if (has_key) keys.write(cells_of(is_keyed ? record.key : record.value), out.key_form, out.key);
    if (!out.tombstone) values.write(cells_of(record.value), out.value_form, out.value);
  });
}

}  // namespace millrace::detail::sql
