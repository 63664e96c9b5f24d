#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <millrace/core/batch_memory.hpp>
#include <millrace/engine/io/topics.hpp>

/// Reads the lines that Kafka's tools print for records. Unlike millrace's own `records:` lines, these hold each key
/// and value as its text on the topic.
namespace millrace::detail::files {

class TopicDump {
 public:
  /// Returns null unless the line is from `kcat -J` or `kafka-console-consumer`.
  static std::unique_ptr<TopicDump> starting_with(std::string_view first_line);

  virtual ~TopicDump() = default;

  /// Fills in the key, the value, the timestamp and the headers, and returns the partition if the line names it. The
  /// views point into the line or into `memory`. Throws `BadRecord`.
  virtual std::optional<std::int32_t> read(std::string_view line, RawRecord& record, BatchMemory& memory) = 0;
};

/// The limit on the partitions of a `records:` file.
inline constexpr std::int32_t max_file_partitions = 1024;

/// Throws `BadRecord` unless the text is the number of a partition, within that limit.
[[nodiscard]] std::int32_t read_partition(std::string_view text);

}  // namespace millrace::detail::files
