#include <millrace/engine/windows/admission.hpp>

#include <fmt/format.h>

#include <millrace/core/log.hpp>
#include <millrace/engine/watch/observer.hpp>

namespace millrace::detail {

void Admission::receive(const Record& record, int /*input*/) {
  if (record.info.time + shape_.lateness >= record.info.watermark) return outlet().send(record);
  judge_straggler(record);
}

void Admission::judge_straggler(const Record& record) {
  const RecordInfo& info = record.info;
  Duration shortfall = info.watermark - info.time - shape_.lateness;
  bool late = true;
  if (shape_.on_grid()) {
    const Grid grid(shape_);
    const Span windows = grid.holding(info.time);
    shortfall = Duration(millis(info.watermark) - grid.closing_time(windows.first) + 1);
    late = grid.closing_time(windows.last) <= millis(info.watermark);
  }
  if (shortfall > Duration::zero()) {
    Duration& largest = counters_.shortfall[std::string(info.origin.topic)];
    largest = std::max(largest, shortfall);
  }
  if (!late) return outlet().send(record);

  ++counters_.late;
  if (observer_ != nullptr) observer_->note_late(info);
  if (outlet(1).connected()) return outlet(1).send(record);
  if (log::worth_repeating(counters_.late)) {
    log::warning(
        fmt::format("dropped late record {} at {}: its time is {} and the watermark was {}. To keep such "
                    "records, raise --max-delay or send late() to a topic, or a join's late_left() and late_right()",
                    counters_.late, to_string(info.origin), to_string(info.time), to_string(info.watermark)));
  }
}

void note_closed_window(Counters& counters, std::string_view store) {
  if (!log::worth_repeating(++counters.late)) return;
  log::warning(
      fmt::format("store '{}' dropped input for a window that it had closed before its allowed_lateness was raised or "
                  "its state imported",
                  store));
}

}  // namespace millrace::detail
