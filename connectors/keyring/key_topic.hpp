#pragma once

#include <memory>
#include <string>

#include <millrace/connectors/kafka/client/kafka_settings.hpp>
#include <millrace/connectors/keyring/key_log.hpp>

namespace millrace::detail::keyring {

/// Describes a new key topic, apart from its replication. `config` overrides the default settings, but not the cleanup
/// policy.
[[nodiscard]] TopicSpec key_topic_spec(const std::string& name, Properties config);

/// Returns the log in a compacted topic. Throws `Error` if the topic is missing, or if its settings could lose a key or
/// keep a destroyed one for ever.
[[nodiscard]] std::unique_ptr<KeyLog> open_key_topic(const KafkaSettings& settings, const std::string& name);

}  // namespace millrace::detail::keyring
