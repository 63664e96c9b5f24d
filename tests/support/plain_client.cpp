#include "support/plain_client.hpp"

#include <array>
#include <stdexcept>

PlainClient plain_client(rd_kafka_type_t type, const std::string& brokers, ClientSettings settings) {
  settings.insert({{"bootstrap.servers", brokers}, {"log_level", "0"}, {"reconnect.backoff.max.ms", "500"}});
  std::array<char, 512> why{};
  rd_kafka_conf_t* conf = rd_kafka_conf_new();
  bool valid = true;
  for (const auto& [name, value] : settings) {
    valid = valid && rd_kafka_conf_set(conf, name.c_str(), value.c_str(), why.data(), why.size()) == RD_KAFKA_CONF_OK;
  }
  PlainClient client(valid ? rd_kafka_new(type, conf, why.data(), why.size()) : nullptr, &rd_kafka_destroy);
  if (!client) {
    rd_kafka_conf_destroy(conf);
    throw std::runtime_error(why.data());
  }
  return client;
}

ClientSettings quick_failover() {
  return {{"socket.timeout.ms", "1500"},
          {"socket.connection.setup.timeout.ms", "1500"},
          {"api.version.request.timeout.ms", "1500"},
          {"topic.metadata.refresh.interval.ms", "500"},
          {"metadata.max.age.ms", "900000"},
          {"fetch.error.backoff.ms", "100"},
          {"retry.backoff.max.ms", "200"}};
}

void require_success(rd_kafka_resp_err_t code, const std::string& what) {
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) throw std::runtime_error("cannot " + what + ": " + rd_kafka_err2str(code));
}
