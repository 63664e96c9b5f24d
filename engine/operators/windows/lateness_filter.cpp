#include <millrace/engine/operators/windows/lateness_filter.hpp>

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <millrace/core/log.hpp>
#include <millrace/engine/context/late_records.hpp>

namespace millrace::detail {

void LatenessFilter::receive(const Record& record, int /*input*/) {
  const RecordInfo& info = record.info;
  if (info.time + shape_.lateness >= info.watermark && info.time >= closed_to_) return outlet().send(record);
  filter_out_of_order(record);
}

Time LatenessFilter::advance(const Advance& advance) {
  if (!std::exchange(started_, true)) closed_to_ = closed_.at_start();
  watermark_ = std::max(watermark_, advance.watermark);
  return advance.watermark;
}

void LatenessFilter::flush() { closed_.save(watermark_); }

void LatenessFilter::filter_out_of_order(const Record& record) {
  const RecordInfo& info = record.info;
  // The record is in time while the watermark is before `deadline`, and misses no window while it is before `earliest`.
  Time deadline = info.time + shape_.lateness + Duration(1);
  Time earliest = deadline;
  if (shape_.on_grid()) {
    const Grid grid(shape_);
    const Span windows = grid.holding(info.time);
    earliest = time_at(grid.closing_time(windows.first));
    deadline = time_at(grid.closing_time(windows.last));
  }
  if (earliest <= info.watermark) note_shortfall(context_.counters, info, info.watermark - earliest + Duration(1));
  const bool behind_watermark = deadline <= info.watermark;
  if (!behind_watermark && deadline - shape_.lateness > closed_to_) return outlet().send(record);

  const std::uint64_t count = count_late(context_, info);
  if (outlet(1).connected()) return outlet(1).send(record);
  if (!log::worth_repeating(count)) return;
  const std::string cause =
      behind_watermark
          ? fmt::format("the watermark was {}. To keep such records, raise --max-delay or", to_string(info.watermark))
          : "its window had closed before allowed_lateness was raised or the state imported. To keep such records,";
  log::warning(fmt::format(
      "dropped late record {} at {}: its time is {} and {} send late() to a topic, or a join's late_left() and "
      "late_right()",
      count, to_string(info.origin), to_string(info.time), cause));
}

void note_closed_window(Counters& counters, std::string_view store) {
  if (!log::worth_repeating(++counters.late)) return;
  log::warning(fmt::format(
      "store '{}' dropped input that was admitted under a longer allowed_lateness than the one which closed its window",
      store));
}

}  // namespace millrace::detail
