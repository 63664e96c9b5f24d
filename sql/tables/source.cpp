#include <millrace/sql/tables/source.hpp>

#include <algorithm>
#include <cctype>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/codec/json/json_writer.hpp>
#include <millrace/connectors/files/file_spec.hpp>
#include <millrace/dsl/records.hpp>
#include <millrace/dsl/source.hpp>
#include <millrace/engine/operators/sinks/sink.hpp>
#include <millrace/engine/operators/windows/nodes.hpp>
#include <millrace/sql/tables/inference.hpp>
#include <millrace/sql/tables/options.hpp>
#include <millrace/sql/tables/record_fields.hpp>
#include <millrace/sql/tables/row_decoder.hpp>

namespace millrace::detail::sql {
namespace {

Edge add_origin_metadata(Graph& graph, Edge input, const Table& table) {
  return graph.add_step("add metadata", input,
                        [columns = table.columns, row = Row()](const Record& record, const Outlet& outlet) mutable {
                          if (record.value == nullptr) return outlet.send(record);
                          row.assign(cells_of(record.value), cells_of(record.value) + columns.size());
                          const Origin& origin = record.info.origin;
                          for (std::size_t index = 0; index < columns.size(); ++index) {
                            if (columns[index].metadata == Metadata::topic)
                              row[index] = Value::of_text(std::string(origin.topic));
                            if (columns[index].metadata == Metadata::partition)
                              row[index] = Value::of_integer(origin.partition);
                            if (columns[index].metadata == Metadata::offset)
                              row[index] = Value::of_integer(origin.offset);
                          }
                          outlet.send({record.info, record.key, row.data()});
                        });
}

void request_input_files(const Table& table, Deployment& deployment) {
  if (!deployment.may_read_files) {
    table.name.at.fail(deployment.takes_requests
                           ? "only the commands replay and bench read files; declare a table on a topic"
                           : "within a C++ program, name a file with --input");
  }
  const std::string input = (table.is_inferred ? "" : table.value_format.file_prefix()) + table.path;
  deployment.input_files[table.topics.front()] = input;
  try {
    if (files::FileSpec::parse_input(table.topics.front(), input).front().format == files::FileFormat::avro)
      deployment.avro_inputs.insert(table.topics.front());
  } catch (const SetupError& error) {
    table.name.at.fail(error.what());
  }
}

}  // namespace

Edge add_lateness(Graph& graph, Edge input, const Lateness& lateness) {
  return lateness.window ? add_lateness_filter(graph, input, *lateness.window) : add_lateness_filter(graph, input);
}

TableSource::TableSource(Graph& graph, std::shared_ptr<const Table> table, Deployment& deployment,
                         std::optional<Duration> idle_timeout)
    : graph_(graph),
      table_(std::move(table)),
      deployment_(deployment),
      used_(table_->columns.size(), !table_->late_topic.empty()),
      time_column_(table_->time_column) {
  if (table_->connector == Connector::jdbc) table_->name.at.refuse("reading a table of the connector 'jdbc'");
  if (table_->connector == Connector::elasticsearch) table_->name.at.refuse("reading a table in Elasticsearch");
  if (table_->stream) {
    records_ = *table_->stream;
    return;
  }
  request_connections(*table_, deployment_);
  request_start();
  if (table_->connector == Connector::filesystem) request_input_files(*table_, deployment_);
  add_source(table_->idle_timeout ? table_->idle_timeout : idle_timeout);
}

void TableSource::request_start() const {
  if (!table_->start_from) return;
  const StartFrom& start = *table_->start_from;
  if (start.kind != StartFrom::Kind::earliest && !deployment_.takes_requests)
    table_->name.at.refuse("'scan.startup.mode' within a C++ program", "pass --start-from");
  const StartFrom& other = deployment_.start_from ? *deployment_.start_from : deployment_.start_from.emplace(start);
  if (std::tie(start.kind, start.time, start.group) != std::tie(other.kind, other.time, other.group))
    table_->name.at.refuse("a job whose tables differ in their 'scan.startup.mode'");
}

void TableSource::add_source(std::optional<Duration> idle_timeout) {
  const bool follows_partitions = idle_timeout > Duration();
  if (idle_timeout == Duration()) idle_timeout = never;
  const bool is_table = table_->is_updated() && !table_->primary_key.empty();
  for (const SourceNode* other : graph_.sources()) {
    if (std::ranges::count(table_->topics, other->topic) > 0)
      table_->name.at.refuse(fmt::format("a second table on topic '{}'", other->topic), "make views of one table");
  }
  // As in Flink, a quiet partition of a stream holds the watermark back, unless the script says otherwise.
  const SourceNode source{.kind = is_table ? SourceNode::Kind::table : SourceNode::Kind::stream,
                          .max_delay = table_->max_delay,
                          .idle_timeout = idle_timeout || is_table ? idle_timeout : never,
                          .idle_follows = follows_partitions ? IdleFollows::partitions : IdleFollows::clock,
                          .decodes_batches = true,
                          .keys = SourceNode::Keys::scattered,
                          .write_key = [](const void*, std::string&) {}};
  first_node_ = graph_.nodes.size();
  records_ = add_sources(graph_, {table_->topics, table_->topic_is_pattern}, source);
  if (std::ranges::any_of(table_->columns, &TableColumn::is_origin))
    records_ = add_origin_metadata(graph_, records_, *table_);
}

Edge TableSource::read(const ColumnSet& columns) {
  if (table_->stream) return records_;
  for (std::size_t index = 0; index < used_.size(); ++index) {
    const bool is_key = table_->is_updated() && std::ranges::count(table_->primary_key, index) > 0;
    if (!columns[index] && !is_key && index != time_column_) continue;
    used_[index] = true;
    add_columns(table_->columns[index].computed, used_);
  }
  for (std::size_t node = first_node_; node < first_node_ + table_->topics.size(); ++node) {
    table_->name.at.blame([&] {
      set_row_decoder(std::get<SourceNode>(graph_.nodes[node].role), *table_, used_, time_column_, deployment_);
    });
  }
  return records_;
}

void TableSource::take_time_from(std::size_t column) {
  if (time_column_.value_or(column) != column) {
    table_->name.at.fail(fmt::format("both '{}' and '{}' are used as this table's event time, and it can have only one",
                                     table_->columns[*time_column_].name, table_->columns[column].name));
  }
  time_column_ = column;
}

Edge TableSource::on_time(const Lateness& lateness) {
  const auto [filter, is_new] = filters_.try_emplace(lateness.window ? describe(lateness.window->shape()) : "");
  if (!is_new) return filter->second;
  filter->second = add_lateness(graph_, records_, lateness);
  if (!table_->late_topic.empty()) send_late_rows({filter->second.from, 1});
  return filter->second;
}

// A late row is written as the DSL writes a `Late`.
void TableSource::send_late_rows(Edge late) {
  const auto encode = [writer = FieldWriter({}, value_fields_of(*table_))](const Record& record, int,
                                                                           Encoded& out) mutable {
    const RecordInfo& info = record.info;
    const Late<std::monostate> about{
        {std::string(info.origin.topic), info.origin.partition, info.origin.offset}, info.time, info.watermark, {}};
    append_json(type_of<Late<std::monostate>>(), &about, out.value);
    out.value.resize(out.value.rfind("null"));
    writer.write(cells_of(record.value), Form::json, out.value);
    out.value += '}';
    out.null_key = true;
  };
  add_sink(graph_, {late}, {.topic = table_->late_topic}, encode);
}

Expr TableSource::column(std::size_t index) const {
  const auto cell = [&](std::size_t at) {
    const TableColumn& each = table_->columns[at];
    if (each.metadata)
      return column_at(at, each.type,
                       fmt::format("METADATA({})", metadata_names[static_cast<std::size_t>(*each.metadata)]));
    const bool is_plain =
        std::ranges::all_of(each.name, [](unsigned char byte) { return std::isalpha(byte) != 0 || byte == '_'; });
    return column_at(at, each.type, is_plain ? each.name : '`' + each.name + '`');
  };
  Exprs cells;
  for (std::size_t at = 0; table_->columns[index].computed && at < used_.size(); ++at) cells.push_back(cell(at));
  if (cells.empty()) return cell(index);
  const Expr computed = substitute(table_->columns[index].computed, cells);
  // The decoder has computed the event time.
  return index == table_->time_column ? column_at(index, computed->type, computed->text) : computed;
}

std::string TableSource::origin() const { return fmt::to_string(fmt::join(table_->topics, ";")); }

}  // namespace millrace::detail::sql
