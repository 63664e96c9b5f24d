#include <millrace/connectors/kafka/fetch/partition_reader.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/engine/recovery/compatibility.hpp>

namespace millrace::detail::kafka {
namespace {

// A reader that lags by fewer offsets than this counts as caught up.
constexpr std::int64_t small_lag = 2000;

}  // namespace

Batch::State PartitionReader::state() const {
  if (range_.end) return has_ended() ? Batch::State::ended : Batch::State::behind;
  if (at_stable_end()) return Batch::State::caught_up;
  const std::int64_t high = high_watermark();
  return high >= 0 && high - position_ < small_lag ? Batch::State::caught_up : Batch::State::behind;
}

// Fetches report the end sooner than probes do, but they stop while the queue is full. So both are used.
std::optional<std::int64_t> PartitionReader::known_end() {
  if (range_.end) return range_.end;
  const std::int64_t high = std::max(high_watermark(), Reader::known_end().value_or(-1));
  return high >= 0 ? std::optional(high) : std::nullopt;
}

std::string PartitionReader::locate(const RawRecord& record) const {
  return to_string(Origin{range_.partition.first, range_.partition.second, record.offset});
}

std::optional<double> PartitionReader::progress() const {
  if (!range_.end) return std::nullopt;
  if (has_ended()) return 1;
  return static_cast<double>(position_ - range_.start) / static_cast<double>(*range_.end - range_.start);
}

SystemFault truncation_error(const TopicPartition& partition, std::int64_t offset) {
  return SystemFault{
      fmt::format("topic '{}' partition {} was truncated, as by an unclean leader election, or the topic was created "
                  "anew. It has lost records before offset {} that had been read, and others may have their offsets "
                  "now. To work the results out from what it holds, {}",
                  partition.first, partition.second, offset, start_over)};
}

OffsetsLost lost_offset_error(const TopicPartition& partition, std::int64_t offset) {
  return OffsetsLost{
      fmt::format("topic '{}' partition {} no longer has offset {}: retention removed records before they were read, "
                  "or the partition was truncated, or the topic was created anew",
                  partition.first, partition.second, offset)};
}

SystemFault deleted_topic_error(const TopicPartition& partition) {
  return SystemFault{
      fmt::format("topic '{}' partition {} is gone: the topic was deleted. If it is created anew, the offsets that "
                  "were read of it mean nothing; {}",
                  partition.first, partition.second, start_over)};
}

SystemFault read_error(const TopicPartition& partition, std::int64_t offset, std::string_view why) {
  return SystemFault{fmt::format("cannot read topic '{}' partition {} at offset {}: {}", partition.first,
                                 partition.second, offset, why)};
}

SystemFault oversized_batch_error(std::string_view what_failed, std::size_t limit) {
  return SystemFault{
      fmt::format("{}: a batch of records needs more than {} KiB. One batch may take a fifth of --memory, divided by a "
                  "worker's --threads. "
                  "Raise --memory, lower --threads, or pass --fetcher librdkafka",
                  what_failed, limit >> 10)};
}

}  // namespace millrace::detail::kafka
