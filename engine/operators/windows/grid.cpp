#include <millrace/engine/operators/windows/grid.hpp>

#include <algorithm>

#include <millrace/core/time.hpp>

namespace millrace::detail {
namespace {

namespace chrono = std::chrono;

// For times further than this from 1970, a zone keeps the UTC offset that it has at this limit.
constexpr std::int64_t calendar_reach = Duration(chrono::years(8000)).count();
constexpr chrono::days first_monday{4};

// The calendar repeats itself every 400 years, which lets this go beyond the years that std::chrono has.
Duration start_of_month(std::int64_t months_since_epoch) {
  constexpr std::int64_t months_in_cycle = 4800;
  const chrono::year_month month = chrono::year(1970) / 1 + chrono::months(months_since_epoch % months_in_cycle);
  return months_since_epoch / months_in_cycle * chrono::years(400) + chrono::sys_days(month / 1).time_since_epoch();
}

}  // namespace

Calendar::Calendar(const WindowShape& shape, Duration length)
    : zone_(shape.zone),
      is_months_(shape.is_months && length == shape.size),
      length_(length.count()),
      local_length_((is_months_                   ? Duration(chrono::months(1))
                     : length <= chrono::hours(1) ? Duration(chrono::days(1))
                                                  : length)
                        .count()),
      offset_((shape.offset + (length == chrono::weeks(1) ? first_monday : chrono::days())).count()) {}

std::int64_t Calendar::start_of(std::int64_t number) const {
  const std::int64_t local = (is_months_ ? start_of_month(number).count() : number * local_length_) + offset_;
  const chrono::local_info info =
      zone_->get_info(chrono::local_time<Duration>(Duration(std::clamp(local, -calendar_reach, calendar_reach))));
  if (info.result == chrono::local_info::nonexistent) return millis(info.first.end);
  return local - Duration(info.first.offset).count();
}

Calendar::Period Calendar::find(std::int64_t time) const {
  std::int64_t number = (time - offset_) / local_length_;
  Period found{start_of(number), start_of(number + 1)};
  while (time < found.start) found = {start_of(--number), found.start};
  while (time >= found.end) found = {found.end, start_of(++number + 1)};
  if (length_ >= local_length_) return found;
  const std::int64_t start = time - (time - found.start) % length_;
  return {start, std::min(start + length_, found.end)};
}

Grid::Grid(const WindowShape& shape)
    : cumulates(shape.cumulates()),
      takes_results(shape.takes_results),
      size(shape.size.count()),
      hop((cumulates ? shape.step : shape.hop).count()),
      length(cumulates ? hop : size),
      offset(shape.offset.count()),
      lateness(shape.lateness.count()) {
  if (shape.zone == nullptr) return;
  calendar.emplace(shape, Duration(length));
  if (cumulates) periods_.emplace(shape, shape.size);
}

Span Grid::find_steps(std::int64_t start) const {
  if (!periods_) return {round_down(start, size), round_down(start, size) + size - hop};
  const Calendar::Period period = periods_->period_of(start);
  return {period.start, start_before(period.end - 1)};
}

}  // namespace millrace::detail
