#include <millrace/engine/operators/windows/window.hpp>

#include <fmt/format.h>

#include <millrace/core/error.hpp>

namespace millrace {
namespace {

constexpr std::int64_t most_windows_per_record = 100'000;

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
  Window changed = *this;
  changed.shape_.offset = (offset % shape_.hop + shape_.hop) % shape_.hop;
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

Window days(std::string_view zone) {
  try {
    return Window({.zone = std::chrono::locate_zone(zone), .size = std::chrono::days(1), .hop = std::chrono::days(1)});
  } catch (const std::runtime_error&) {
    throw SetupError(fmt::format("'{}' is not a known time zone; give an IANA name such as Europe/London", zone));
  }
}

Window parse_window(std::string_view text) {
  const std::size_t colon = text.find(':');
  const std::size_t slash = text.find('/');
  if (colon != std::string_view::npos) {
    const std::string_view kind = text.substr(0, colon);
    const std::string_view rest = text.substr(colon + 1);
    if (kind == "tumbling") return tumbling(parse_duration(rest));
    if (kind == "session") return session(parse_duration(rest));
    if (kind == "sliding") return sliding(parse_duration(rest));
    if (kind == "days") return days(rest);
    if (kind == "hopping" && slash != std::string_view::npos) {
      return hopping(parse_duration(rest.substr(0, slash - colon - 1)), parse_duration(text.substr(slash + 1)));
    }
  }
  throw SetupError(fmt::format(
      "'{}' is not a window; write tumbling:1m, hopping:5m/1m, session:30m, sliding:5m or days:Europe/Berlin", text));
}

std::string detail::describe(const detail::WindowShape& shape) {
  if (shape.is_session) return "sessions with a gap of " + to_string(shape.gap);
  if (shape.is_sliding) return "sliding " + to_string(shape.size);
  std::string text = shape.zone != nullptr ? fmt::format("days in {}", shape.zone->name())
                     : shape.hop == shape.size
                         ? "tumbling " + to_string(shape.size)
                         : fmt::format("hopping {} by {}", to_string(shape.size), to_string(shape.hop));
  if (shape.offset != Duration::zero()) text += " offset " + to_string(shape.offset);
  return text;
}

}  // namespace millrace
