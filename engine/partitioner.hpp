#pragma once

#include <cstdint>
#include <string_view>

namespace millrace::detail {

/// The partition that Kafka's Java producer chooses for these key bytes.
[[nodiscard]] std::int32_t partition_for(std::string_view key, std::int32_t partitions);

}  // namespace millrace::detail
