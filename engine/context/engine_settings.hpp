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
  /// How often a worker commits when it has caught up.
  Duration commit_interval{100};
  /// The commit interval while a worker is far behind, if it is longer. Nobody then waits for the next result, and
  /// fewer commits mean less work.
  Duration catch_up_interval{1000};
  /// The longest time for which work stays uncommitted, whatever else is set.
  Duration longest_transaction{20'000};
  std::size_t cache_bytes = std::size_t{64} << 20;
  /// The most records read, and the most results fired, in one step.
  std::size_t batch_records = 512;
  std::size_t firing_effort = 4096;
  /// How many tasks may have a long restore under way at once. The others wait their turn.
  std::size_t restores_at_once = 4;
  /// A frame is sent once it has grown past this.
  std::size_t frame_bytes = std::size_t{256} << 10;
  /// Moving a watermark without a record costs a checkpoint for every partition. So on a topic with more partitions
  /// than this, such a watermark moves only when it can close, fire or free something, and otherwise once in each
  /// `lazy_watermark_interval`.
  std::int32_t eager_watermark_partitions = 16;
  Duration lazy_watermark_interval = std::chrono::minutes(1);
  /// How often a thread works out which watermarks its group is waiting for.
  Duration progress_interval{50};
  /// The test driver turns this off. It knows every key's partition, and does the check itself.
  bool checks_partitioners = true;
  /// Set for a replay whose input may continue later (see runtime/open_end.hpp). It is the time at which the replay
  /// began.
  std::optional<Time> input_as_of;
  OperatorSettings operators;

  /// Whether a watermark that no record carries should move although nothing waits for it. It last moved at `moved_at`.
  [[nodiscard]] bool moves_watermark_anyway(std::int32_t partitions, Time moved_at, Time now) const {
    // The intervals are aligned to the clock, so that all tasks move together and share a few commits.
    const auto interval_of = [&](Time time) { return time.time_since_epoch() / lazy_watermark_interval; };
    return partitions <= eager_watermark_partitions || interval_of(moved_at) != interval_of(now);
  }
};

}  // namespace millrace::detail
