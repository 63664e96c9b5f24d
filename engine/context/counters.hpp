#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>

#include <millrace/core/record_info.hpp>

namespace millrace::detail {

/// A record that is dated far ahead of the records after it, and so has put them behind the watermark.
struct TimeOutlier {
  std::string place;
  Time time;
  /// How far the record is ahead of the records after it.
  Duration lead{};
};

/// What a run has done, for its summary.
struct Counters {
  /// Records taken from sources, bad ones included.
  std::uint64_t read = 0;
  /// Records written to users' topics.
  std::uint64_t written = 0;
  std::uint64_t late = 0;
  std::uint64_t bad = 0;
  /// Results that were withheld because their windows began before the input did.
  std::uint64_t partial_windows = 0;
  /// Null values in a stream whose type cannot hold one.
  std::uint64_t null_values = 0;
  /// Records dated more than a day after their Kafka timestamps.
  std::uint64_t far_future = 0;
  /// Records behind a watermark that idleness had raised.
  std::uint64_t behind_idleness = 0;
  /// Events that were skipped because the program does not know their type or one of their enum values.
  std::uint64_t unknown = 0;
  std::uint64_t duplicates = 0;
  std::uint64_t dead_letters = 0;
  std::uint64_t retries = 0;
  std::uint64_t effects = 0;
  /// Effects that were not run, because this is a replay or their input had been handled before.
  std::uint64_t effects_held_back = 0;
  /// For each source topic, how much longer `max_delay` would have had to be for no record to be late.
  std::map<std::string, Duration, std::less<>> shortfall;
  /// For each source topic, the outlier with the longest lead.
  std::map<std::string, TimeOutlier, std::less<>> outliers;
  /// Windows that a backfill has not written, because its input had not closed them.
  std::uint64_t open_windows = 0;

  void add(const Counters& other);
};

/// Notes that the record would have been on time if its source's `max_delay` were longer by `shortfall`.
void note_shortfall(Counters& counters, const RecordInfo& info, Duration shortfall);

/// Counts and logs a result that is withheld. The result depends on records from `needed_from` on, but its store has
/// had all of its input only since `whole_from`.
void note_partial_result(Counters& counters, std::string_view store, Time needed_from, Time whole_from);

struct CounterName {
  std::uint64_t Counters::* count;
  const char* name;
  const char* about;
};

inline constexpr std::array<CounterName, 14> counter_names{{
    {&Counters::read, "records_in", "Records read from sources, bad ones included"},
    {&Counters::written, "records_out", "Records written to the program's output topics"},
    {&Counters::late, "late_records", "Records that came too late for a window or a join"},
    {&Counters::bad, "bad_records", "Records that could not be read"},
    {&Counters::partial_windows, "partial_windows", "Results withheld, as their windows began before the input did"},
    {&Counters::null_values, "null_values", "Null values passed over"},
    {&Counters::far_future, "far_future_records", "Records dated over a day past their Kafka timestamps"},
    {&Counters::behind_idleness, "behind_idleness_records", "Records behind a watermark that idle_timeout had raised"},
    {&Counters::unknown, "unknown_records", "Records of unknown kinds passed over"},
    {&Counters::duplicates, "duplicates", "Duplicates dropped"},
    {&Counters::dead_letters, "dead_letters", "Records set aside as dead letters"},
    {&Counters::retries, "retries", "Calls that were tried again"},
    {&Counters::effects, "effects", "Effects done"},
    {&Counters::effects_held_back, "effects_held_back", "Effects not done, as their input had been handled before"},
}};

}  // namespace millrace::detail
