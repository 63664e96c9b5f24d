#pragma once

#include <string>

#include <millrace/core/time.hpp>

namespace millrace {
namespace detail {

/// A session has a `gap`, and a sliding window a `size`. The others lie on a grid: they have a
/// `size`, a `hop` and an `offset` below the hop, which for days are in the local time of a `zone`.
struct WindowShape {
  [[nodiscard]] bool on_grid() const { return !is_session && !is_sliding; }

  bool is_session = false;
  bool is_sliding = false;
  const std::chrono::time_zone* zone = nullptr;
  Duration size{};
  Duration hop{};
  Duration offset{};
  Duration gap{};
  Duration lateness{};
};

}  // namespace detail

/// How records are grouped in event time. Made by the functions below. A duration that is out of range
/// throws `SetupError`.
class Window {
 public:
  /// Keeps each window open for this much longer, in event time. Records that come later still are late.
  [[nodiscard]] Window allowed_lateness(Duration lateness) const;

  /// Moves the starts of tumbling and hopping windows from the epoch, and those of days from midnight.
  [[nodiscard]] Window offset(Duration offset) const;

  /// For the library.
  [[nodiscard]] const detail::WindowShape& shape() const { return shape_; }

 private:
  explicit Window(const detail::WindowShape& shape) : shape_(shape) {}
  friend Window hopping(Duration size, Duration hop);
  friend Window session(Duration gap);
  friend Window sliding(Duration size);
  friend Window days(std::string_view zone);

  detail::WindowShape shape_;
};

/// Windows `[start, start + size)`, one after the other.
[[nodiscard]] Window tumbling(Duration size);

/// Windows `[start, start + size)`, one starting every `hop`.
[[nodiscard]] Window hopping(Duration size, Duration hop);

/// Windows `[first, last]` over each key's records that lie at most `gap` apart.
[[nodiscard]] Window session(Duration gap);

/// Windows `[end - size, end]`: one for each set of a key's records that such a window can hold. One ends at each
/// record, and one starts just after it unless that would be empty.
[[nodiscard]] Window sliding(Duration size);

/// Calendar days in an IANA zone, such as `Europe/Berlin`. Where clocks change, a day may have 23 or 25 hours.
[[nodiscard]] Window days(std::string_view zone);

/// Reads `tumbling:1m`, `hopping:5m/1m`, `session:30m`, `sliding:5m` or `days:Europe/Berlin`. Throws `SetupError`.
[[nodiscard]] Window parse_window(std::string_view text);

namespace detail {

/// When a window's results come out.
enum class Emit { final, on_time, updates };

/// `hopping 5m by 1m`. It leaves out the lateness, which may change without harm to stored state. Signatures
/// and state files hold this spelling, so it must not change.
[[nodiscard]] std::string describe(const WindowShape& shape);

}  // namespace detail
}  // namespace millrace
