#include <millrace/app/cli/summary.hpp>

#include <fmt/format.h>

namespace millrace::detail {

namespace {

// Rounds a long duration to days, hours or minutes, because a large number of milliseconds is hard to read.
Duration rounded_for_reading(Duration exact) {
  using namespace std::chrono_literals;
  for (const Duration unit : std::initializer_list<Duration>{24h, 1h, 1min}) {
    if (exact > 2 * unit) return (exact + unit / 2) / unit * unit;
  }
  return exact;
}

// Explains why records of a source were late, and which setting would have kept them. Empty if there is nothing to say.
std::string explain_lateness(const PlannedInput& input, const Counters& counters) {
  // An outlier is reported even if no window has counted a late record. The records that it made late may lie outside
  // the range of a replay.
  std::string text;
  if (const auto outlier = counters.outliers.find(input.topic); outlier != counters.outliers.end()) {
    text = fmt::format(
        "{} is dated {}, far ahead of the records after it, and has made them late. If that date is wrong, correct or "
        "remove the record\n",
        outlier->second.place, to_string(outlier->second.time));
  }
  const auto shortfall = counters.shortfall.find(input.topic);
  if (!input.source || shortfall == counters.shortfall.end()) return text;
  const Duration present = input.source->max_delay.value_or(unlimited);
  if (present == unlimited) return text;
  const Duration needed = present + shortfall->second;
  const Duration rough = rounded_for_reading(needed);

  if (text.empty() && needed > longest_advised_delay) {
    text = fmt::format("records of '{}' are about {} out of order, so some may have wrong dates\n", input.topic,
                       to_string(rough));
  }
  if (needed > longest_advised_delay)
    return text + fmt::format("a replay with --max-delay unlimited keeps every record of '{}'\n", input.topic);
  return text + fmt::format("--max-delay {} ({}now {}) would have kept every record of '{}' in all its windows\n",
                            to_string(needed), rough == needed ? "" : fmt::format("about {}; ", to_string(rough)),
                            to_string(present), input.topic);
}

}  // namespace

std::string summarize(const Plan& plan, const Counters& counters, std::chrono::duration<double> took) {
  std::string text = fmt::format("read {}, written {}, late {}, bad {} in {:.2f} s: {:.0f} events per second\n",
                                 counters.read, counters.written, counters.late, counters.bad, took.count(),
                                 static_cast<double>(counters.read) / took.count());
  const auto mention = [&](std::uint64_t count, std::string_view what) {
    if (count > 0) text += fmt::format("{}: {}\n", what, count);
  };
  mention(counters.partial_windows, "partial windows withheld");
  mention(counters.open_windows, "windows left open, and not written");
  mention(counters.dead_letters, "dead letters");
  mention(counters.retries, "retries");
  mention(counters.effects, "effects done");
  mention(counters.effects_held_back, "effects held back");
  mention(counters.duplicates, "duplicates dropped");
  mention(counters.unknown, "records of unknown kinds passed over");
  mention(counters.null_values, "null values passed over");
  mention(counters.far_future, "records dated over a day past their Kafka timestamps");
  mention(counters.behind_idleness, "records behind a watermark that idle_timeout had raised");
  for (const Subtopology& subtopology : plan.subtopologies()) {
    for (const PlannedInput& input : subtopology.inputs) text += explain_lateness(input, counters);
  }
  return text;
}

}  // namespace millrace::detail
