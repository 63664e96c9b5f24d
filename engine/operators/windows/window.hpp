#pragma once

#include <string>

#include <millrace/core/time.hpp>

namespace millrace {
namespace detail {

struct WindowBounds {
  Time start;
  Time end;
};

/// A session has a `gap`, and a sliding window has a `size`. All other windows lie on a grid. They have a `size`, a
/// `hop` and an `offset`. With a `zone`, these three are in its local time, and the size of months is 31 days.
struct WindowShape {
  [[nodiscard]] bool on_grid() const { return !is_session && !is_sliding; }
  [[nodiscard]] bool cumulates() const { return step != Duration::zero(); }

  bool is_session = false;
  bool is_sliding = false;
  const std::chrono::time_zone* zone = nullptr;
  Duration size{};
  Duration hop{};
  Duration offset{};
  Duration gap{};
  Duration lateness{};
  bool is_months = false;
  /// If it is not zero, windows share their start and end this far apart, up to the size.
  Duration step{};
  /// The records are the results of windows of this same shape, and each belongs only to the window that made it.
  bool takes_results = false;
};

}  // namespace detail

/// Says how records are grouped in event time. Make one with the functions below. They throw `SetupError` for a
/// duration that is out of range.
class Window {
 public:
  /// Keeps each window open for this much longer, in event time. A record that arrives after that is late.
  [[nodiscard]] Window allowed_lateness(Duration lateness) const;

  /// Shifts the starts of the windows. Without an offset, tumbling and hopping windows are aligned to the epoch, and
  /// days, weeks and months start at midnight.
  [[nodiscard]] Window offset(Duration offset) const;

  /// Only the library calls these.
  explicit Window(const detail::WindowShape& shape) : shape_(shape) {}
  [[nodiscard]] const detail::WindowShape& shape() const { return shape_; }

 private:
  detail::WindowShape shape_;
};

/// Windows `[start, start + size)`, one after the other.
[[nodiscard]] Window tumbling(Duration size);

/// Windows `[start, start + size)`, one starting every `hop`.
[[nodiscard]] Window hopping(Duration size, Duration hop);

/// Windows `[first, last]` over each key's records that lie at most `gap` apart.
[[nodiscard]] Window session(Duration gap);

/// Windows `[end - size, end]`, one for each distinct set of a key's records that such a window can hold. One window
/// ends at each record. Another starts just after each record, unless it would be empty.
[[nodiscard]] Window sliding(Duration size);

/// Calendar days in an IANA zone, such as `Europe/Berlin`. Where clocks change, a day may have 23 or 25 hours.
[[nodiscard]] Window days(std::string_view zone);

/// Calendar weeks in an IANA zone. They start on Monday.
[[nodiscard]] Window weeks(std::string_view zone);

/// Calendar months in an IANA zone.
[[nodiscard]] Window months(std::string_view zone);

/// Windows that grow by `step` from the start of each `period` until they cover it, such as the day so far for each
/// minute. The period is a tumbling window, which the step must divide. Or it is `days`, `weeks` or `months`, and the
/// step must divide a day.
[[nodiscard]] Window cumulating(const Window& period, Duration step);
/// Does the same for periods of `tumbling(size)`.
[[nodiscard]] Window cumulating(Duration size, Duration step);

/// Reads `tumbling:1m`, `hopping:5m/1m`, `session:30m`, `sliding:5m`, `days:Europe/Berlin`, `weeks:UTC`, `months:UTC`,
/// `cumulating:1h/1m` or `cumulating:days:Europe/Berlin/1m`. Throws `SetupError`.
[[nodiscard]] Window parse_window(std::string_view text);

namespace detail {

/// When a window's results come out.
enum class Emit { final, on_time, updates };

/// Returns text such as `hopping 5m by 1m`. The lateness is left out, because it may change without harm to stored
/// state. Signatures and state files hold this text, so its spelling must never change.
[[nodiscard]] std::string describe(const WindowShape& shape);

}  // namespace detail
}  // namespace millrace
