#include <millrace/engine/graph/time_range.hpp>

#include <millrace/core/error.hpp>

namespace millrace::detail {

Time shifted(Time bound, Duration by) {
  if (!is_finite(bound)) return bound;
  if (within_limit(bound + by)) return bound + by;
  return bound + by < Time() ? time_before_all : time_after_all;
}

BatchStep::Function records_within(TimeRange range) {
  return selecting([range](const Record& record) {
    const RecordInfo& info = record.info;
    if (info.time == time_before_all) {
      throw Error(
          "it has no time by which --from and --to could select it; set .time in the source's options, declare a "
          "WATERMARK in SQL, or read a "
          "records: file");
    }
    return info.time >= range.from && info.time < range.to && info.watermark < range.until;
  });
}

}  // namespace millrace::detail
