#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <millrace/connectors/elasticsearch/elasticsearch.hpp>
#include <millrace/engine/graph/graph.hpp>
#include <millrace/sql/expressions/expression.hpp>
#include <millrace/sql/syntax/position.hpp>
#include <millrace/sql/tables/deployment.hpp>

namespace millrace::detail::sql {

enum class Connector { kafka, upsert_kafka, filesystem, jdbc, elasticsearch };

enum class Metadata { timestamp, headers, topic, partition, offset, change_time, change_table };

/// In the order of `Metadata`. Only Debezium's records have the last two.
inline constexpr std::array<std::string_view, 7> metadata_names{
    "timestamp", "headers", "topic", "partition", "offset", "source.timestamp", "source.table"};

struct RecordFormat {
  enum class Kind { json, csv, raw, avro, debezium };

  /// The prefix that `--input` and `--output` give a file of this format, and the file's usual extension.
  [[nodiscard]] std::string file_prefix() const {
    return is_parquet ? "parquet:" : kind == Kind::csv ? "headerless-csv:" : "json:";
  }
  [[nodiscard]] std::string file_extension() const {
    return is_parquet ? ".parquet" : kind == Kind::csv ? ".csv" : ".jsonl";
  }

  Kind kind = Kind::json;
  /// Only a file can be Parquet. Its `kind` is JSON, because its rows are read and written by the same rules.
  bool is_parquet = false;
  /// What JSON has between a timestamp's date and its time.
  char time_separator = ' ';
  char csv_delimiter = ',';
  std::string csv_null;
  std::string registry_url;
  std::string subject;
};

struct TableColumn {
  [[nodiscard]] bool is_physical() const { return !computed && !metadata; }
  /// Whether it is the record's topic, partition or offset.
  [[nodiscard]] bool is_origin() const { return metadata >= Metadata::topic && metadata <= Metadata::offset; }

  std::string name;
  DataType type;
  bool is_required = false;
  /// It reads the table's other columns.
  Expr computed;
  std::optional<Metadata> metadata;
  /// INSERT leaves it out.
  bool is_virtual = false;
};

/// Leads to a value in a table's row. It has the column, and then positions among the `parts` of the nested types.
using FieldPath = std::vector<std::size_t>;

/// A table that a script has declared or named by its path, or that a program has given it.
struct Table {
  /// Whether its records change and delete rows.
  [[nodiscard]] bool is_updated() const {
    return connector == Connector::upsert_kafka || value_format.kind == RecordFormat::Kind::debezium;
  }
  /// Whether it is kept in a database outside Kafka. Such a table can only be written.
  [[nodiscard]] bool is_read_model() const {
    return connector == Connector::jdbc || connector == Connector::elasticsearch;
  }
  [[nodiscard]] bool has_computed_columns() const {
    return std::ranges::any_of(columns, [](const TableColumn& column) { return column.computed != nullptr; });
  }
  [[nodiscard]] std::vector<std::string> column_names() const {
    std::vector<std::string> names;
    names.reserve(columns.size());
    for (const TableColumn& column : columns) names.push_back(column.name);
    return names;
  }

  Name name;
  std::vector<TableColumn> columns;
  std::vector<std::size_t> primary_key;
  std::optional<std::size_t> time_column;
  Duration max_delay{};
  std::optional<Duration> idle_timeout;
  std::string late_topic;

  Connector connector = Connector::kafka;
  std::vector<std::string> topics;
  bool topic_is_pattern = false;
  std::string brokers;
  std::optional<StartFrom> start_from;
  RecordFormat value_format;
  RecordFormat key_format;
  /// The columns of a record's key, and the prefix that their names do not have there.
  std::vector<std::size_t> key_columns;
  std::string key_prefix;
  bool value_has_key_columns = true;

  /// A file or a folder.
  std::string path;
  /// The columns come from a sample of the file, and any timestamp among them can serve as the event time.
  bool is_inferred = false;
  /// A `*` selects the inferred columns, so a field that the sample lacked would be missed.
  bool is_starred = false;
  /// The values that the queries use whole. An object in one of them could miss a field in the same way.
  std::set<FieldPath> used_whole;

  /// A libpq URI, and the name of the table there.
  std::string database;
  std::string database_table;
  ElasticsearchOptions search_index;

  /// Set if a program's stream supplies the rows.
  std::optional<Edge> stream;
};

}  // namespace millrace::detail::sql
