#include <millrace/connectors/kafka/client/config.hpp>

#include <array>

#include <fmt/format.h>

#include <millrace/core/error.hpp>

namespace millrace::detail::kafka {

Config::Config(const KafkaSettings& settings, const Properties& defaults, const Properties& fixed)
    : conf_(rd_kafka_conf_new()) {
  for (const auto& [name, value] : fixed) {
    if (settings.properties.contains(name) && settings.properties.at(name) != value) {
      throw SetupError(fmt::format("-X {} cannot be changed: millrace's guarantees rest on it", name));
    }
  }
  set({{"bootstrap.servers", settings.brokers},
       {"client.id", settings.client_id},
       {"allow.auto.create.topics", "false"},
       {"retry.backoff.ms", "10"},
       // A new client waits half of this time between connecting to the bootstrap broker and to the next.
       {"reconnect.backoff.ms", "20"},
       {"reconnect.backoff.max.ms", "2000"},
       {"socket.keepalive.enable", "true"},
       {"enable.metrics.push", "false"}});
  set(defaults);
  set(settings.properties);
  set(fixed);
}

void Config::set(const Properties& properties) {
  std::array<char, 512> why{};
  for (const auto& [name, value] : properties) {
    const rd_kafka_conf_res_t result = rd_kafka_conf_set(get(), name.c_str(), value.c_str(), why.data(), why.size());
    if (result == RD_KAFKA_CONF_OK) continue;
    // librdkafka's own message quotes the value, which may be a secret given under the wrong name.
    throw SetupError(
        fmt::format("-X {}: {}; see librdkafka's CONFIGURATION.md", name,
                    result == RD_KAFKA_CONF_UNKNOWN ? "there is no such setting" : "it cannot take that value"));
  }
}

std::string Config::text(const char* name) const {
  std::size_t size = 0;  // It counts the terminating null.
  if (rd_kafka_conf_get(get(), name, nullptr, &size) != RD_KAFKA_CONF_OK || size == 0) return "";
  std::string value(size, '\0');
  rd_kafka_conf_get(get(), name, value.data(), &size);
  value.pop_back();
  return value;
}

}  // namespace millrace::detail::kafka
