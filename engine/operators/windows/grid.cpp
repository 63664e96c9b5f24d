#include <millrace/engine/operators/windows/grid.hpp>

#include <algorithm>

#include <millrace/core/time.hpp>

namespace millrace::detail {
namespace {

constexpr std::int64_t day_length = Duration(std::chrono::days(1)).count();
// For times further than this from 1970, a zone keeps the UTC offset that it has at this limit.
constexpr std::int64_t calendar_reach = Duration(std::chrono::years(8000)).count();

}  // namespace

std::int64_t Calendar::start_of(std::int64_t day) const {
  const std::int64_t local = day * day_length + offset_;
  const std::chrono::local_info info =
      zone_->get_info(std::chrono::local_time<Duration>(Duration(std::clamp(local, -calendar_reach, calendar_reach))));
  if (info.result == std::chrono::local_info::nonexistent) return millis(info.first.end);
  return local - Duration(info.first.offset).count();
}

Calendar::Day Calendar::find(std::int64_t time) const {
  std::int64_t day = time / day_length;
  Day found{start_of(day), start_of(day + 1)};
  while (time < found.start) found = {start_of(--day), found.start};
  while (time >= found.end) found = {found.end, start_of(++day + 1)};
  return found;
}

}  // namespace millrace::detail
