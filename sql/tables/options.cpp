#include <millrace/sql/tables/options.hpp>

#include <algorithm>
#include <cctype>
#include <charconv>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/codec/text/text.hpp>

namespace millrace::detail::sql {
namespace {

// Remembers which options have been asked for, so that the others can be refused.
class OptionReader {
 public:
  explicit OptionReader(std::span<const Option> options) : options_(options) {}

  const Name* find(const std::string& key) {
    known_.push_back(key);
    const Name* found = nullptr;
    for (const Option& option : options_) {
      if (option.key.text != key) continue;
      if (found != nullptr) option.key.at.fail("this option is given twice");
      found = &option.value;
    }
    return found;
  }

  std::string text(const std::string& key, std::string_view otherwise = {}) {
    const Name* value = find(key);
    return value != nullptr ? value->text : std::string(otherwise);
  }

  /// Returns the position of the value among the supported ones. The first is the default.
  std::size_t choice(const std::string& key, const std::vector<std::string>& supported, std::string_view instead = {}) {
    const Name* value = find(key);
    if (value == nullptr) return 0;
    const auto chosen =
        std::ranges::find_if(supported, [&](const auto& each) { return loosely_equal(each, value->text); });
    if (chosen != supported.end()) return chosen - supported.begin();
    value->at.refuse(
        fmt::format("'{}' = {}", key, excerpt(value->text)),
        instead.empty() ? fmt::format("it may be '{}'", fmt::join(supported, "', '")) : std::string(instead));
  }

  /// For the options that tune Flink and change no result.
  void ignore(std::initializer_list<std::string> keys) { known_.insert(known_.end(), keys); }

  void refuse_others() const {
    for (const auto& [key, value] : options_) {
      if (std::ranges::count(known_, key.text) > 0) continue;
      if (key.text.starts_with("properties."))
        key.at.refuse("a client's setting in a table", "pass librdkafka's setting with -X KEY=VALUE");
      key.at.fail(fmt::format("this table's connector and formats do not support the option {}{}", excerpt(key.text),
                              suggest(key.text, known_)));
    }
  }

 private:
  std::span<const Option> options_;
  std::vector<std::string> known_;
};

// `key` is `format`, `key.format` or `value.format`. A format's own options start with the same prefix.
RecordFormat read_format(OptionReader& options, const std::string& key) {
  const std::vector<std::string> names{"json", "csv", "raw", "avro-confluent", "debezium-json"};
  const std::size_t index = options.choice(key, names);
  RecordFormat format{.kind = static_cast<RecordFormat::Kind>(index)};
  const std::string prefix = key.substr(0, key.rfind("format")) + names[index] + '.';
  if (format.kind == RecordFormat::Kind::avro) {
    format.registry_url = options.text(prefix + "url", options.text(prefix + "schema-registry.url"));
    format.subject = options.text(prefix + "subject");
  } else if (format.kind != RecordFormat::Kind::raw) {
    options.choice(prefix + "ignore-parse-errors", {"false"}, "pass --on-bad-record skip or dead-letter");
  }
  if (format.kind == RecordFormat::Kind::csv) {
    format.csv_delimiter = ",;|\t\t"[options.choice(prefix + "field-delimiter", {",", ";", "|", "\t", "\\t"})];
    format.csv_null = options.text(prefix + "null-literal");
  } else if (format.kind == RecordFormat::Kind::json || format.kind == RecordFormat::Kind::debezium) {
    format.time_separator = " T"[options.choice(prefix + "timestamp-format.standard", {"SQL", "ISO-8601"})];
    options.choice(prefix + "fail-on-missing-field", {"false"}, "declare the columns NOT NULL");
    options.ignore({prefix + "encode.decimal-as-plain-number", prefix + "schema-include"});
  }
  return format;
}

std::optional<StartFrom> read_start(OptionReader& options, const Table& table) {
  const std::string group = options.text("properties.group.id");
  options.choice("properties.auto.offset.reset", {"earliest"}, "use 'scan.startup.mode'");
  const Name* millis = options.find("scan.startup.timestamp-millis");
  StartFrom start{static_cast<StartFrom::Kind>(
      options.choice("scan.startup.mode", {"earliest-offset", "latest-offset", "timestamp", "group-offsets"}))};
  if (start.kind == StartFrom::Kind::group) {
    if (group.empty()) table.name.at.fail("'group-offsets' needs the option 'properties.group.id'");
    start.group = group;
  } else if (start.kind == StartFrom::Kind::time) {
    if (millis == nullptr) table.name.at.fail("'timestamp' needs the option 'scan.startup.timestamp-millis'");
    start.time = Time(parse_option_duration(*millis));
  }
  return start;
}

KeyOptions read_kafka_options(OptionReader& options, Table& table) {
  const Name* pattern = options.find("topic-pattern");
  table.topic_is_pattern = pattern != nullptr;
  if (pattern != nullptr) table.topics = {pattern->text};
  if (const Name* topic = pattern == nullptr ? options.find("topic") : nullptr)
    boost::split(table.topics, topic->text, boost::is_any_of(";"));
  table.brokers = options.text("properties.bootstrap.servers");
  if (table.connector == Connector::kafka) table.start_from = read_start(options, table);
  if (const Name* idle = options.find("scan.watermark.idle-timeout")) table.idle_timeout = parse_option_duration(*idle);
  options.choice("properties.isolation.level", {"read_committed"});
  options.choice("sink.partitioner", {"default"});
  options.ignore(
      {"scan.topic-partition-discovery.interval", "sink.delivery-guarantee", "sink.transactional-id-prefix"});
  for (const char* tuning :
       {"acks", "batch.size", "buffer.memory", "client.id", "commit.offsets.on.checkpoint", "compression.type",
        "enable.auto.commit", "fetch.max.bytes", "fetch.max.wait.ms", "fetch.min.bytes", "group.id", "linger.ms",
        "max.partition.fetch.bytes", "max.poll.records", "receive.buffer.bytes", "register.consumer.metrics",
        "register.producer.metrics", "send.buffer.bytes", "transaction.timeout.ms"})
    options.ignore({std::string("properties.") + tuning});

  table.value_format = read_format(options, options.find("value.format") != nullptr ? "value.format" : "format");
  table.key_format = read_format(options, "key.format");
  table.key_prefix = options.text("key.fields-prefix");
  table.value_has_key_columns = options.choice("value.fields-include", {"ALL", "EXCEPT_KEY"}) == 0;
  const auto is_debezium = [](const RecordFormat& format) { return format.kind == RecordFormat::Kind::debezium; };
  if (is_debezium(table.key_format) || (table.connector == Connector::upsert_kafka && is_debezium(table.value_format)))
    table.name.at.fail("'debezium-json' is only for the values of the connectors 'kafka' and 'filesystem'");
  const Name* fields = table.connector == Connector::kafka ? options.find("key.fields") : nullptr;
  return {fields != nullptr ? std::optional(*fields) : std::nullopt};
}

void read_file_options(OptionReader& options, Table& table) {
  table.path = options.text("path");
  if (table.path.starts_with("file:")) table.path.erase(0, table.path.starts_with("file://") ? 7 : 5);
  if (table.path.empty()) table.name.at.fail("the connector 'filesystem' needs the option 'path'");
  if (table.path.find("://") != std::string::npos) options.find("path")->at.refuse("a path that is not local");
  table.value_format =
      options.text("format") == "parquet" ? RecordFormat{.is_parquet = true} : read_format(options, "format");
  if (table.value_format.kind == RecordFormat::Kind::raw || table.value_format.kind == RecordFormat::Kind::avro)
    options.find("format")->at.refuse("this format in a file", "name an Avro file with --input");
  if (table.value_format.csv_delimiter != ',')
    table.name.at.refuse("a file with another delimiter and no header", "name a file that has a header with --input");
}

void read_jdbc_options(OptionReader& options, Table& table) {
  const std::string url = options.text("url");
  if (!url.starts_with("jdbc:postgresql://"))
    table.name.at.fail("the connector 'jdbc' needs a 'url' that starts with jdbc:postgresql://");
  table.database = url.substr(url.find(':') + 1);
  for (const auto& [option, parameter] : {std::pair("username", "user"), {"password", "password"}}) {
    const Name* value = options.find(option);
    if (value == nullptr) continue;
    table.database += fmt::format("{}{}={}", table.database.find('?') == std::string::npos ? '?' : '&', parameter,
                                  boost::urls::encode(value->text, boost::urls::unreserved_chars));
  }
  table.database_table = options.text("table-name", table.name.text);
  options.ignore({"driver", "sink.max-retries", "connection.max-retry-timeout"});
}

// Reads a size as Flink does, such as `2mb` or `512 kb`.
std::size_t parse_option_size(const Name& value) {
  static const std::map<std::string, int> shifts{{"", 0}, {"B", 0}, {"K", 10}, {"KB", 10}, {"M", 20}, {"MB", 20}};
  const std::string_view text = trimmed(value.text);
  std::uint32_t count = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), count).ptr;
  const auto shift = shifts.find(upper_case(trimmed({end, text.data() + text.size()})));
  if (count == 0 || shift == shifts.end()) value.at.fail("expected a size above 0, such as '512 kb' or '2 mb'");
  return std::size_t{count} << shift->second;
}

void read_elasticsearch_options(OptionReader& options, Table& table) {
  ElasticsearchOptions& search = table.search_index;
  const Name* hosts = options.find("hosts");
  const Name* index = options.find("index");
  if (hosts == nullptr || index == nullptr) table.name.at.fail("this connector needs the options 'hosts' and 'index'");
  if (index->text.find('{') != std::string::npos) index->at.refuse("a dynamic index", "name one index");
  search.index = index->text;
  std::string prefix = options.text("connection.path-prefix");
  if (!prefix.empty() && !prefix.starts_with('/')) prefix.insert(0, "/");
  boost::split(search.hosts, hosts->text, boost::is_any_of(";"));
  for (std::string& host : search.hosts) {
    host = std::string(trimmed(host));
    if (host.ends_with('/')) host.pop_back();
    host += prefix;
  }
  search.user = options.text("username");
  search.password = options.text("password");
  search.api_key = options.text("api-key");
  search.ca_file = options.text("ssl.ca-file");
  search.certificate_file = options.text("ssl.certificate-file");
  search.key_delimiter = options.text("document-id.key-delimiter", search.key_delimiter);
  if (const Name* size = options.find("sink.bulk-flush.max-size")) search.max_request_bytes = parse_option_size(*size);
  options.choice("format", {"json"});
  options.choice("json.timestamp-format.standard", {"ISO-8601"});
  options.choice("failure-handler", {"fail", "retry-rejected", "retry_rejected"}, "no row is ever dropped");
  options.ignore({"sink.delivery-guarantee", "sink.flush-on-checkpoint", "sink.bulk-flush.max-actions",
                  "sink.bulk-flush.interval", "sink.bulk-flush.backoff.strategy", "sink.bulk-flush.backoff.max-retries",
                  "sink.bulk-flush.backoff.delay", "connection.request-timeout", "connection.timeout",
                  "socket.timeout"});
}

Connector read_connector(OptionReader& options) {
  // The names are in the order of `Connector`, and the last ones all stand for Elasticsearch.
  const std::size_t index =
      options.choice("connector", {"kafka", "upsert-kafka", "filesystem", "jdbc", "elasticsearch-7", "elasticsearch-8",
                                   "opensearch", "opensearch-2"});
  return static_cast<Connector>(std::min(index, static_cast<std::size_t>(Connector::elasticsearch)));
}

void request_one(std::string& requested, const std::string& wanted, const Table& table, std::string_view what) {
  if (wanted.empty()) return;
  if (!requested.empty() && requested != wanted) table.name.at.refuse(fmt::format("a job with more than one {}", what));
  requested = wanted;
}

}  // namespace

KeyOptions apply_options(std::span<const Option> given, bool has_primary_key, Table& table) {
  OptionReader options(given);
  table.topics = {as_topic_name(table.name.text)};
  table.connector = read_connector(options);
  if (options.find("connector") == nullptr && has_primary_key &&
      options.text("value.format", options.text("format")) != "debezium-json")
    table.connector = Connector::upsert_kafka;
  table.late_topic = options.text("late.topic");
  options.ignore({"scan.parallelism", "sink.parallelism", "sink.buffer-flush.max-rows", "sink.buffer-flush.interval"});
  KeyOptions keys;
  if (table.connector == Connector::filesystem) {
    read_file_options(options, table);
  } else if (table.connector == Connector::jdbc) {
    read_jdbc_options(options, table);
  } else if (table.connector == Connector::elasticsearch) {
    read_elasticsearch_options(options, table);
  } else {
    keys = read_kafka_options(options, table);
  }
  options.refuse_others();
  if (!has_primary_key && (table.connector == Connector::upsert_kafka || table.is_read_model()))
    table.name.at.fail("this connector needs the table to have a PRIMARY KEY");
  return keys;
}

Duration parse_option_duration(const Name& value) {
  static const std::map<std::string, std::int64_t> units{
      {"", 1},          {"MS", 1},           {"MILLI", 1},      {"MILLISECOND", 1}, {"S", 1000},
      {"SEC", 1000},    {"SECOND", 1000},    {"M", 60'000},     {"MIN", 60'000},    {"MINUTE", 60'000},
      {"H", 3'600'000}, {"HOUR", 3'600'000}, {"D", 86'400'000}, {"DAY", 86'400'000}};
  const std::string_view text = trimmed(value.text);
  std::int64_t count = -1;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), count).ptr;
  std::string unit = upper_case(trimmed({end, text.data() + text.size()}));
  if (unit.size() > 2 && unit.ends_with('S')) unit.pop_back();
  const auto length = units.find(unit);
  if (count < 0 || length == units.end() || count > time_limit.count() / length->second)
    value.at.fail("expected a duration such as '500 ms', '10 s', '5 min', '2 h' or '7 d'");
  return Duration(count * length->second);
}

void request_connections(const Table& table, Deployment& deployment) {
  request_one(deployment.brokers, table.brokers, table, "'properties.bootstrap.servers'");
  for (const RecordFormat& format : {table.value_format, table.key_format})
    request_one(deployment.registry_url, format.registry_url, table, "schema registry");
}

std::string as_topic_name(std::string name) {
  constexpr std::size_t longest = 150;
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '-' && letter != '.'; }, '_');
  return name.substr(0, longest);
}

}  // namespace millrace::detail::sql
