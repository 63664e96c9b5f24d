#include <millrace/engine/source/outlier_detector.hpp>

#include <limits>

namespace millrace::detail {
namespace {

constexpr Duration least_leap = std::chrono::hours(1);
// If only one record is far behind another, either of the two may have the wrong date.
constexpr int least_left_behind = 2;

std::uint64_t usual_lead_of(const PlannedInput& planned) {
  if (!planned.time_based || planned.source->max_delay == unlimited) return std::numeric_limits<std::uint64_t>::max();
  return (*planned.source->max_delay + least_leap).count();
}

}  // namespace

OutlierDetector::OutlierDetector(const PlannedInput& planned, Counters& counters)
    : topic_(planned.topic), counters_(counters), usual_lead_(usual_lead_of(planned)) {}

void OutlierDetector::note(const RecordInfo& info, const RawRecord& raw, Time watermark, const Reader& reader) {
  if (held_back(watermark, least_leap) > info.watermark) {
    leap_ = {raw.offset, raw.line, info.time, info.watermark, watermark};
    return;
  }
  if (watermark != leap_.to || info.time < leap_.from || info.time >= held_back(watermark, least_leap)) return;
  if (leap_.left_behind == least_left_behind) return;
  ++leap_.left_behind;
  if (leap_.left_behind < least_left_behind) return;

  TimeOutlier& known = counters_.outliers[topic_];
  if (leap_.time - info.time <= known.lead) return;
  RawRecord outlier(leap_.offset);
  outlier.line = leap_.line;
  known = {reader.locate(outlier), leap_.time, leap_.time - info.time};
}

}  // namespace millrace::detail
