#include <millrace/connectors/kafka/fetch/librdkafka/librdkafka_fetcher.hpp>

#include <algorithm>

namespace millrace::detail::kafka {
namespace {

// The limits of a partition's queue are well below the partition's share of memory, for three reasons. A fetch is
// limited before it is decompressed. A fetch can arrive when the queue is already full. And each message has a header
// of about 300 bytes that no limit counts.
//
// The fetch limit must not be too small either: of all partitions whose next batch exceeds it, a broker serves only one
// in each fetch. So a small share may be exceeded, within the margin that the manual gives, to let batches of 64 KiB
// through.
Properties consumer_defaults(const FetchLimits& limits) {
  constexpr std::size_t kib = 1024;
  const auto part = [&](std::size_t divisor, std::size_t least, std::size_t most) {
    return std::clamp(limits.partition_bytes / divisor, least, most);
  };
  const std::size_t fetch = std::max(part(16, 16 * kib, 512 * kib), part(4, 16 * kib, 64 * kib));
  return {{"queued.max.messages.kbytes", std::to_string(part(4 * kib, 16, 2048))},
          {"queued.min.messages", std::to_string(part(900, 50, 10'000))},
          {"max.partition.fetch.bytes", std::to_string(fetch)},
          {"fetch.max.bytes", "8388608"},
          {"check.crcs", "true"},
          // A full queue would otherwise stall its partition for a second.
          {"fetch.queue.backoff.ms", "10"},
          {FetchWait::setting, std::to_string(limits.longest_wait.value_or(FetchWait::usual).count())},
          {"fetch.error.backoff.ms", "50"}};
}

}  // namespace

Properties LibrdkafkaFetcher::fixed_properties() {
  return {{"isolation.level", "read_committed"}, {"auto.offset.reset", "error"},
          {"enable.partition.eof", "true"},      {"enable.auto.commit", "false"},
          {"enable.auto.offset.store", "false"}, {"group.id", ""}};
}

LibrdkafkaFetcher::LibrdkafkaFetcher(const KafkaSettings& settings, Admin& admin, EndWatcher& ends,
                                     const Wakeup& wakeup)
    : client_(RD_KAFKA_CONSUMER, settings, consumer_defaults(settings.fetch_limits), fixed_properties()),
      controller_(client_, admin),
      shared_{client_, ends, controller_, fetch_wait_, wakeup} {
  client_.report_warnings();
}

std::unique_ptr<Reader> LibrdkafkaFetcher::open(const PartitionRange& range) {
  return std::make_unique<MessageReader>(shared_, range);
}

}  // namespace millrace::detail::kafka
