#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <millrace/connectors/kafka/client/kafka_settings.hpp>
#include <millrace/core/time.hpp>

// Reads a topic's settings. Services that speak Kafka's protocol leave some out, and spell "no limit" in several ways.
namespace millrace::detail::kafka {

/// Nothing if the setting is absent, or sets no limit: it is negative, no number, or too large ever to be reached.
[[nodiscard]] std::optional<std::int64_t> limit_in(const Properties& config, const std::string& key);

/// How long compaction is sure to keep a tombstone, or `never` if it keeps them all. Where the broker does not say,
/// this is Kafka's default.
[[nodiscard]] Duration tombstone_life(const Properties& config);

/// The settings under which the broker's clean-up removes nothing that an internal topic still needs.
[[nodiscard]] Properties required_config(bool is_changelog);

/// The key of a setting under which the clean-up would lose data, if there is one.
[[nodiscard]] std::optional<std::string> unsafe_setting(const Properties& config, bool is_changelog);

}  // namespace millrace::detail::kafka
