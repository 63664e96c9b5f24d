#include <millrace/engine/context/counters.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/core/log.hpp>

namespace millrace::detail {

void Counters::add(const Counters& other) {
  for (const CounterName& counter : counter_names) this->*counter.count += other.*counter.count;
  for (const auto& [topic, more] : other.shortfall) shortfall[topic] = std::max(shortfall[topic], more);
  for (const auto& [topic, outlier] : other.outliers) {
    if (outlier.lead > outliers[topic].lead) outliers[topic] = outlier;
  }
  open_windows += other.open_windows;
}

void note_shortfall(Counters& counters, const RecordInfo& info, Duration shortfall) {
  Duration& largest = counters.shortfall[std::string(info.origin.topic)];
  largest = std::max(largest, shortfall);
}

void note_partial_result(Counters& counters, std::string_view store, Time needed_from, Time whole_from) {
  // Each key has a partial result, and they all have the same cause. So the log skips from the first to the tenth.
  const std::uint64_t count = ++counters.partial_windows;
  if (count != 1 && (count < 10 || !log::worth_repeating(count))) return;
  log::warning(fmt::format(
      "withheld partial window {}: store '{}' would need records from {}, but has all of its input only from {}. For "
      "whole results, start earlier or replay that time. For results that may lack records, pass --allow-partial",
      count, store, to_string(needed_from), to_string(whole_from)));
}

}  // namespace millrace::detail
