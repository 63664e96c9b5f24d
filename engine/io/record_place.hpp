#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace millrace::detail {

/// One record of an input, as the `skip` command names it: `TOPIC:PARTITION:OFFSET[:ITEM]`.
struct RecordPlace {
  std::string topic;
  std::int32_t partition = 0;
  std::int64_t offset = 0;
  /// In a repartition topic, its number within the frame at that offset.
  std::optional<std::int64_t> item;
};

}  // namespace millrace::detail
