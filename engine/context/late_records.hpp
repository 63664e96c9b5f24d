#pragma once

#include <algorithm>
#include <string>

#include <millrace/engine/context/context.hpp>

namespace millrace::detail {

/// Counts a late record and tells the listeners. Returns how many late records there have been.
inline std::uint64_t count_late(const TaskContext& context, const RecordInfo& info) {
  context.environment.notify(&TaskListener::on_late_record, info);
  return ++context.counters.late;
}

/// Notes that the record would have been on time if its source's `max_delay` were longer by `shortfall`.
inline void note_shortfall(Counters& counters, const RecordInfo& info, Duration shortfall) {
  Duration& largest = counters.shortfall[std::string(info.origin.topic)];
  largest = std::max(largest, shortfall);
}

}  // namespace millrace::detail
