#pragma once

#include <string>

#include <millrace/connectors/kafka/client/handles.hpp>
#include <millrace/connectors/kafka/client/kafka_settings.hpp>

namespace millrace::detail::kafka {

/// The user's settings merged with millrace's, as librdkafka understands them: checked, with aliases resolved, and with
/// librdkafka's defaults for the rest.
class Config {
 public:
  /// The user's properties override `defaults`, but may not change `fixed`. Throws `SetupError`.
  explicit Config(const KafkaSettings& settings, const Properties& defaults = {}, const Properties& fixed = {});

  /// Returns an empty string for a setting that has no value.
  [[nodiscard]] std::string text(const char* name) const;
  [[nodiscard]] int number(const char* name) const { return std::stoi(text(name)); }

  [[nodiscard]] rd_kafka_conf_t* get() const { return conf_.get(); }
  /// Call this once a client owns the configuration.
  void release() { std::ignore = conf_.release(); }

 private:
  void set(const Properties& properties);

  Owned<rd_kafka_conf_t, rd_kafka_conf_destroy> conf_;
};

}  // namespace millrace::detail::kafka
