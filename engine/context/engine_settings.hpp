#pragma once

#include <any>
#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <typeindex>

#include <millrace/core/time.hpp>

namespace millrace::detail {

/// Settings that belong to one kind of operator, so that the engine need not know them. Each struct of settings is
/// found by its type.
class OperatorSettings {
 public:
  template <class Settings>
  [[nodiscard]] Settings& of() {
    return std::any_cast<Settings&>(by_type_.try_emplace(typeid(Settings), Settings()).first->second);
  }

  /// Returns the struct's defaults if nothing has set it.
  template <class Settings>
  [[nodiscard]] const Settings& of() const {
    static const Settings defaults;
    const auto found = by_type_.find(typeid(Settings));
    return found != by_type_.end() ? std::any_cast<const Settings&>(found->second) : defaults;
  }

 private:
  std::map<std::type_index, std::any> by_type_;
};

struct EngineSettings {
  /// How often to commit when caught up. Far behind, it commits at most once a second.
  Duration commit_interval{100};
  /// A commit comes this early at the latest, whatever else is set.
  Duration longest_transaction{20'000};
  std::size_t cache_bytes = std::size_t{64} << 20;
  /// The most records read, and the most results fired, in one step.
  std::size_t batch_records = 512;
  std::size_t firing_effort = 4096;
  /// Tasks beyond these wait their turn to read their changelogs.
  std::size_t restores_at_once = 4;
  /// A frame is sent once it has grown past this.
  std::size_t frame_bytes = std::size_t{256} << 10;
  /// On a topic with more partitions, a watermark that no record carries moves only when it can close, fire or free
  /// something, and otherwise once in the interval below. Each such move costs a checkpoint for every partition.
  std::int32_t eager_watermark_partitions = 16;
  Duration lazy_watermark_interval = std::chrono::minutes(1);
  /// How often a thread works out which watermarks its group is waiting for.
  Duration progress_interval{50};
  /// A test driver knows every key's partition, and so checks that itself.
  bool checks_partitioners = true;
  /// Set for a replay whose input may go on after its end: the time at which the replay began (open_end.hpp).
  std::optional<Time> input_as_of;
  OperatorSettings operators;

  /// Whether such a watermark, which last moved at `moved_at`, is to move though nothing waits for it.
  [[nodiscard]] bool moves_watermark_anyway(std::int32_t partitions, Time moved_at, Time now) const {
    // All tasks move in the same interval of the clock, and so in few commits.
    const auto interval_of = [&](Time time) { return time.time_since_epoch() / lazy_watermark_interval; };
    return partitions <= eager_watermark_partitions || interval_of(moved_at) != interval_of(now);
  }
};

}  // namespace millrace::detail
