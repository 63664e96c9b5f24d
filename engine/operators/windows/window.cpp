#include <millrace/engine/operators/windows/window.hpp>

#include <fmt/format.h>

#include <millrace/core/error.hpp>

namespace millrace {
namespace {

constexpr std::int64_t most_windows_per_record = 100'000;
constexpr std::chrono::days shortest_month{28};

Window in_zone(std::string_view zone, Duration size, bool is_months) {
  try {
    return Window({.zone = std::chrono::locate_zone(zone), .size = size, .hop = size, .is_months = is_months});
  } catch (const std::runtime_error&) {
    throw SetupError(fmt::format("'{}' is not a known time zone; give an IANA name such as Europe/London", zone));
  }
}

std::string describe_period(const detail::WindowShape& shape) {
  if (shape.zone != nullptr) {
    const char* unit = shape.is_months ? "months" : shape.size == std::chrono::weeks(1) ? "weeks" : "days";
    return fmt::format("{} in {}", unit, shape.zone->name());
  }
  return shape.hop == shape.size ? "tumbling " + to_string(shape.size)
                                 : fmt::format("hopping {} by {}", to_string(shape.size), to_string(shape.hop));
}

}  // namespace

Window Window::allowed_lateness(Duration lateness) const {
  detail::check_duration("allowed_lateness", lateness);
  Window changed = *this;
  changed.shape_.lateness = lateness;
  return changed;
}

Window Window::offset(Duration offset) const {
  if (!shape_.on_grid())
    throw SetupError("sessions and sliding windows start where their records do, so they take no offset");
  if (shape_.is_months && (offset >= shortest_month || offset <= -shortest_month))
    throw SetupError("months differ in length, so their offset must be less than 28 days either way");
  Window changed = *this;
  changed.shape_.offset = shape_.is_months ? offset : (offset % shape_.hop + shape_.hop) % shape_.hop;
  return changed;
}

Window tumbling(Duration size) { return hopping(size, size); }

Window hopping(Duration size, Duration hop) {
  detail::check_duration("a window's size", size, Duration(1));
  detail::check_duration("a window's hop", hop, Duration(1));
  if (hop > size) {
    throw SetupError(
        fmt::format("a hop of {} is longer than the size of {}, so records would fall between windows; "
                    "the size comes first",
                    to_string(hop), to_string(size)));
  }
  if (size / hop > most_windows_per_record) {
    throw SetupError(fmt::format("hopping {} by {} puts each record in over {} windows; choose a longer hop",
                                 to_string(size), to_string(hop), most_windows_per_record));
  }
  return Window({.size = size, .hop = hop});
}

Window session(Duration gap) {
  detail::check_duration("a session's gap", gap);
  return Window({.is_session = true, .gap = gap});
}

Window sliding(Duration size) {
  detail::check_duration("a window's size", size);
  return Window({.is_sliding = true, .size = size});
}

Window days(std::string_view zone) { return in_zone(zone, std::chrono::days(1), false); }
Window weeks(std::string_view zone) { return in_zone(zone, std::chrono::weeks(1), false); }
Window months(std::string_view zone) { return in_zone(zone, std::chrono::days(31), true); }

Window cumulating(Duration size, Duration step) { return cumulating(tumbling(size), step); }

Window cumulating(const Window& period, Duration step) {
  detail::WindowShape shape = period.shape();
  if (!shape.on_grid() || shape.hop != shape.size || shape.cumulates())
    throw SetupError(
        fmt::format("only tumbling windows, days, weeks and months can cumulate, and not {}", describe(shape)));
  detail::check_duration("a cumulating window's step", step, Duration(1));
  const Duration whole = shape.zone != nullptr ? std::chrono::days(1) : shape.size;
  if (whole % step != Duration::zero()) {
    throw SetupError(fmt::format("a step of {} does not divide {}; {}", to_string(step), to_string(whole),
                                 shape.zone != nullptr ? "days, weeks and months take steps that divide a day"
                                                       : "the period comes first, and then the step"));
  }
  if (shape.size / step > most_windows_per_record) {
    throw SetupError(fmt::format("cumulating {} by {} puts a record in over {} windows; choose a longer step",
                                 describe(shape), to_string(step), most_windows_per_record));
  }
  if (step != shape.size) shape.step = step;
  return Window(shape);
}

Window parse_window(std::string_view text) {
  if (const std::size_t colon = text.find(':'); colon != std::string_view::npos) {
    const std::string_view kind = text.substr(0, colon);
    const std::string_view rest = text.substr(colon + 1);
    if (kind == "tumbling") return tumbling(parse_duration(rest));
    if (kind == "session") return session(parse_duration(rest));
    if (kind == "sliding") return sliding(parse_duration(rest));
    if (kind == "days") return days(rest);
    if (kind == "weeks") return weeks(rest);
    if (kind == "months") return months(rest);
    const std::size_t slash = rest.rfind('/');
    const std::string_view size = rest.substr(0, slash);
    if (kind == "hopping" && slash != std::string_view::npos)
      return hopping(parse_duration(size), parse_duration(rest.substr(slash + 1)));
    if (kind == "cumulating" && slash != std::string_view::npos && !size.starts_with(kind)) {
      const Duration step = parse_duration(rest.substr(slash + 1));
      return cumulating(size.find(':') != std::string_view::npos ? parse_window(size) : tumbling(parse_duration(size)),
                        step);
    }
  }
  throw SetupError(fmt::format(
      "'{}' is not a window; write tumbling:1m, hopping:5m/1m, session:30m, sliding:5m, days:Europe/Berlin, weeks:UTC, "
      "months:UTC, cumulating:1h/1m or cumulating:days:Europe/Berlin/1m",
      text));
}

std::string detail::describe(const detail::WindowShape& shape) {
  if (shape.is_session) return "sessions with a gap of " + to_string(shape.gap);
  if (shape.is_sliding) return "sliding " + to_string(shape.size);
  std::string text = describe_period(shape);
  if (shape.offset != Duration::zero())
    text += (shape.offset < Duration::zero() ? " offset -" : " offset ") + to_string(std::chrono::abs(shape.offset));
  if (shape.cumulates()) text += ", cumulating by " + to_string(shape.step);
  if (shape.takes_results) text += ", of their results";
  return text;
}

}  // namespace millrace
