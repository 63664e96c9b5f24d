#include <millrace/engine/context/partial_results.hpp>

#include <fmt/format.h>

#include <millrace/core/log.hpp>

namespace millrace::detail {

void note_partial_result(Counters& counters, std::string_view store, Time needed_from, Time whole_from) {
  // There is one for each key, and all have the same cause.
  const std::uint64_t count = ++counters.partial_windows;
  if (count != 1 && (count < 10 || !log::worth_repeating(count))) return;
  log::warning(fmt::format(
      "withheld partial window {}: store '{}' would need records from {}, but has all of its input only from {}. For "
      "whole results, start earlier or replay that time. For results that may lack records, pass --allow-partial",
      count, store, to_string(needed_from), to_string(whole_from)));
}

}  // namespace millrace::detail
