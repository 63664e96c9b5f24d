#include <millrace/app/worker/memory_budget.hpp>

#include <algorithm>

namespace millrace::detail {
namespace {

// The shares are percentages of the memory that the program itself leaves. The remaining 8% is for the copies of dirty
// cache entries that a commit makes.
constexpr std::size_t cache_share = 35;
constexpr std::size_t rocksdb_share = 30;
constexpr std::size_t fetch_share = 15;
constexpr std::size_t restore_share = 8;
constexpr std::size_t send_share = 4;

constexpr std::size_t kib = 1024;

// The program's code, its libraries and its threads' stacks are subtracted first, but never more than half of --memory.
std::size_t one_percent(const Settings& settings) {
  constexpr std::size_t program_bytes = 32 * kib * kib;
  return (settings.memory - std::min(program_bytes, settings.memory / 2)) / 100;
}

// Returns librdkafka's queue limits for one partition. They are well below the partition's share, for three reasons. A
// fetch is limited before it is decompressed. A fetch can arrive when the queue is already full. And each message has a
// header of about 300 bytes that no limit counts.
//
// The fetch limit must not be too small either: of all partitions whose next batch exceeds it, a broker serves only one
// in each fetch. So a small share may be exceeded, within the margin that the manual gives, to let batches of 64 KiB
// through.
Properties queues_for(std::size_t bytes_per_partition) {
  const auto part = [&](std::size_t divisor, std::size_t least, std::size_t most) {
    return std::clamp(bytes_per_partition / divisor, least, most);
  };
  const std::size_t fetch = std::max(part(16, 16 * kib, 512 * kib), part(4, 16 * kib, 64 * kib));
  return {{"queued.max.messages.kbytes", std::to_string(part(4 * kib, 16, 2048))},
          {"queued.min.messages", std::to_string(part(900, 50, 10'000))},
          {"max.partition.fetch.bytes", std::to_string(fetch)}};
}

}  // namespace

MemoryBudget::MemoryBudget(const Settings& settings, std::size_t partitions)
    : engine(settings.engine), kafka(settings.kafka) {
  const std::size_t percent = one_percent(settings);
  // A replay runs all its tasks on one thread.
  const auto threads = static_cast<std::size_t>(settings.command == Command::run ? settings.threads : 1);
  const std::size_t restores = threads * engine.restores_at_once + (settings.standby ? partitions : 0);
  engine.cache_bytes = percent * cache_share / threads;
  kafka.fetch_queues = queues_for(percent * fetch_share / std::max<std::size_t>(partitions, 1));
  kafka.restore_queues = queues_for(percent * restore_share / restores);
  const std::size_t sending = std::min(percent * send_share / threads, 16 * kib * kib);
  kafka.send_queue = {{"queue.buffering.max.kbytes", std::to_string(sending / kib)},
                      {"queue.buffering.max.messages", std::to_string(sending / 300)}};
}

std::size_t MemoryBudget::rocksdb_bytes(const Settings& settings) { return one_percent(settings) * rocksdb_share; }

// A replay restores no state, so it uses the restores' share for reading ahead.
std::size_t MemoryBudget::read_ahead_bytes(const Settings& settings) {
  return one_percent(settings) * restore_share / 2;
}

}  // namespace millrace::detail
