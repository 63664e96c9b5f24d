#pragma once

#include <millrace/connectors/kafka/client/kafka_settings.hpp>

namespace millrace::detail::kafka {

/// The user's settings for the size of fetches and for how long they wait.
struct FetchSettings {
  explicit FetchSettings(const KafkaSettings& kafka);

  FetchLimits limits;
  std::int32_t min_bytes = 1;
  std::size_t response_bytes = 0;
  /// If it is not set, each partition gets a share of the memory.
  std::optional<std::size_t> partition_bytes;
  std::string rack;
};

}  // namespace millrace::detail::kafka
