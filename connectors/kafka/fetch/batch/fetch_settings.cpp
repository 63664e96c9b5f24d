#include <millrace/connectors/kafka/fetch/batch/fetch_settings.hpp>

#include <millrace/connectors/kafka/client/config.hpp>

namespace millrace::detail::kafka {

FetchSettings::FetchSettings(const KafkaSettings& kafka) : limits(kafka.fetch_limits) {
  const Config config(kafka, {{"fetch.max.bytes", "8388608"}});
  const auto is_set = [&](const char* name) { return kafka.properties.contains(name); };
  min_bytes = config.number("fetch.min.bytes");
  response_bytes = config.number("fetch.max.bytes");
  rack = config.text("client.rack");
  if (is_set("max.partition.fetch.bytes") || is_set("fetch.message.max.bytes"))
    partition_bytes = config.number("fetch.message.max.bytes");
  if (is_set("fetch.wait.max.ms")) limits.longest_wait = Duration(config.number("fetch.wait.max.ms"));
}

}  // namespace millrace::detail::kafka
