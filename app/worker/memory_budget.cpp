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

}  // namespace

MemoryBudget::MemoryBudget(const Settings& settings, std::size_t partitions)
    : engine(settings.engine), kafka(settings.kafka) {
  const std::size_t percent = one_percent(settings);
  // A replay runs all its tasks on one thread.
  const auto threads = static_cast<std::size_t>(settings.command == Command::run ? settings.threads : 1);
  const std::size_t restores = threads * engine.restores_at_once + (settings.standby ? partitions : 0);
  engine.cache_bytes = percent * cache_share / threads;
  // Each thread has one consumer for sources, one for repartitions and one for changelogs. A standby has one more.
  kafka.fetch_limits.total_bytes = percent * fetch_share / (2 * threads);
  kafka.fetch_limits.partition_bytes = percent * fetch_share / std::max<std::size_t>(partitions, 1);
  kafka.restore_limits.total_bytes = percent * restore_share / (threads + (settings.standby ? 1 : 0));
  kafka.restore_limits.partition_bytes = percent * restore_share / restores;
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
