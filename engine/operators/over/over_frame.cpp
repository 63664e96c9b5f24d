#include <millrace/engine/operators/over/over_frame.hpp>

#include <fmt/format.h>

#include <millrace/core/error.hpp>

namespace millrace {

OverFrame OverFrame::within(Duration age) const {
  if (age != unlimited) detail::check_duration("the range of over()", age);
  return {records, age, has_peers};
}

OverFrame preceding(Duration range) { return whole_history().within(range); }

OverFrame whole_history() { return {.has_peers = true}; }

OverFrame last_records(std::int64_t count) {
  if (count < 1) throw SetupError("last_records needs a count of at least 1, since it includes the record itself");
  return {.records = count};
}

std::string detail::describe(const OverFrame& frame) {
  std::string text = frame.has_peers                           ? "the records up to each time"
                     : frame.records == OverFrame::all_records ? "the records so far"
                                                               : fmt::format("the last {} records", frame.records);
  if (frame.range != unlimited) text += " within " + to_string(frame.range);
  return text;
}

}  // namespace millrace
