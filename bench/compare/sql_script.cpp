#include "sql_script.hpp"

#include <fstream>
#include <iterator>
#include <stdexcept>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

namespace compare {
namespace {

// The tables' options. Those for the Kafka clients are the ones that Flink has in the other jobs too.
constexpr const char* reading_options = R"('connector' = 'kafka', 'format' = 'json',
  'properties.bootstrap.servers' = '${brokers}', 'scan.startup.mode' = 'earliest-offset',
  'properties.isolation.level' = 'read_committed', 'properties.max.poll.records' = '1000',
  'properties.receive.buffer.bytes' = '-1', 'properties.commit.offsets.on.checkpoint' = 'false',
  'properties.register.consumer.metrics' = 'false')";
constexpr const char* appending_options = "'connector' = 'kafka', 'format' = 'json', ${writing}";
constexpr const char* upserting_options =
    R"('connector' = 'upsert-kafka', 'key.format' = 'json', 'value.format' = 'json',
  'sink.buffer-flush.max-rows' = '50000', 'sink.buffer-flush.interval' = '1 s', ${writing})";
constexpr const char* writing_options = R"('topic' = '${sink}', 'properties.bootstrap.servers' = '${brokers}',
  'sink.delivery-guarantee' = 'exactly-once', 'sink.transactional-id-prefix' = '${sink}',
  'properties.compression.type' = 'lz4', 'properties.batch.size' = '262144', 'properties.linger.ms' = '100',
  'properties.transaction.timeout.ms' = '120000', 'properties.register.producer.metrics' = 'false')";

std::string read_sql(std::string_view name) {
  const std::string path = fmt::format("{}/{}.sql", MILLRACE_SQL_QUERIES, name);
  std::ifstream file(path);
  if (!file) throw std::runtime_error("could not read " + path);
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace

void write_sql_script(std::string_view query, const SqlPlaces& places, const std::filesystem::path& path) {
  std::string script = read_sql("tables") + read_sql(query);
  const std::initializer_list<std::pair<std::string, std::string>> values{
      {"reading", reading_options}, {"appending", appending_options}, {"upserting", upserting_options},
      {"writing", writing_options}, {"brokers", places.brokers},      {"source", places.source},
      {"sink", places.sink}};
  for (const auto& [name, value] : values) boost::replace_all(script, "${" + name + '}', value);
  std::filesystem::create_directories(path.parent_path());
  if (!(std::ofstream(path) << script << std::flush)) throw std::runtime_error("could not write " + path.string());
}

}  // namespace compare
