#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>

#include <millrace/core/time.hpp>

namespace millrace::detail {

/// What a run has done, for its summary.
struct Counters {
  /// Records taken from sources, bad ones included.
  std::uint64_t read = 0;
  /// Records written to users' topics.
  std::uint64_t written = 0;
  std::uint64_t late = 0;
  std::uint64_t bad = 0;
  /// Null values in a stream whose type cannot hold one.
  std::uint64_t null_values = 0;
  /// Records more than a day past their Kafka timestamps.
  std::uint64_t far_future = 0;
  /// Records behind a watermark that idleness had raised.
  std::uint64_t behind_idleness = 0;
  /// Events of types, or with enum values, that the program does not know and skips.
  std::uint64_t unknown = 0;
  std::uint64_t duplicates = 0;
  std::uint64_t dead_letters = 0;
  std::uint64_t retries = 0;
  std::uint64_t effects = 0;
  /// In a replay, or for input that had been handled before.
  std::uint64_t effects_held_back = 0;
  /// By source topic: how much more `max_delay` would have let every window take every record.
  std::map<std::string, Duration, std::less<>> shortfall;

  void add(const Counters& other) {
    for (const auto count :
         {&Counters::read, &Counters::written, &Counters::late, &Counters::bad, &Counters::null_values,
          &Counters::far_future, &Counters::behind_idleness, &Counters::unknown, &Counters::duplicates,
          &Counters::dead_letters, &Counters::retries, &Counters::effects, &Counters::effects_held_back}) {
      this->*count += other.*count;
    }
    for (const auto& [topic, more] : other.shortfall) shortfall[topic] = std::max(shortfall[topic], more);
  }
};

}  // namespace millrace::detail
