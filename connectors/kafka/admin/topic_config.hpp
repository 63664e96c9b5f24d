#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <millrace/connectors/kafka/client/kafka_settings.hpp>
#include <millrace/core/time.hpp>

// Helpers that interpret a topic's settings. Other services that speak Kafka's protocol leave some settings out, and
// have several ways to say "no limit".
namespace millrace::detail::kafka {

/// Returns the limit that a setting holds. Returns nothing if the setting is absent, negative, not a number, or too
/// large ever to be reached.
[[nodiscard]] std::optional<std::int64_t> limit_in(const Properties& config, const std::string& key);

/// Returns how long compaction is sure to keep a tombstone, or `never` if tombstones are kept for ever. If the broker
/// does not say, the result is Kafka's default.
[[nodiscard]] Duration tombstone_life(const Properties& config);

[[nodiscard]] bool is_compacted(const Properties& config);

/// Returns the settings under which the broker's cleanup removes nothing that an internal topic still needs.
[[nodiscard]] Properties required_config(bool is_changelog);

/// Returns the name of a setting under which the broker's cleanup would lose data, if there is such a setting.
[[nodiscard]] std::optional<std::string> unsafe_setting(const Properties& config, bool is_changelog);

}  // namespace millrace::detail::kafka
