#pragma once

#include <string>

#include <millrace/core/time.hpp>

namespace millrace {

/// How records are grouped in event time. Made by `tumbling`, `hopping` and `session`. A duration that is out of range
/// throws `SetupError`.
class Window {
 public:
  /// Keeps each window open for this much longer, in event time. Records that come later still are late.
  [[nodiscard]] Window allowed_lateness(Duration lateness) const;

  /// Moves the starts of tumbling and hopping windows, which are otherwise aligned to the epoch.
  [[nodiscard]] Window offset(Duration offset) const;

  /// For the engine. A session has a `gap`; the other windows have a `size`, a `hop` and an `offset` below the hop.
  struct Shape {
    bool is_session = false;
    Duration size{};
    Duration hop{};
    Duration offset{};
    Duration gap{};
    Duration lateness{};
  };
  [[nodiscard]] const Shape& shape() const { return shape_; }

 private:
  explicit Window(const Shape& shape) : shape_(shape) {}
  friend Window hopping(Duration size, Duration hop);
  friend Window session(Duration gap);

  Shape shape_;
};

/// Windows `[start, start + size)`, one after the other.
[[nodiscard]] Window tumbling(Duration size);

/// Windows `[start, start + size)`, one starting every `hop`.
[[nodiscard]] Window hopping(Duration size, Duration hop);

/// Windows `[first, last]` over each key's records that lie at most `gap` apart.
[[nodiscard]] Window session(Duration gap);

/// Reads `tumbling:1m`, `hopping:5m/1m` or `session:30m`. Throws `SetupError`.
[[nodiscard]] Window parse_window(std::string_view text);

namespace detail {

/// When a window's results come out.
enum class Emit { final, on_time, updates };

/// `hopping 5m by 1m`. It leaves out the lateness, which may change without harm to stored state.
[[nodiscard]] std::string describe(const Window::Shape& shape);

}  // namespace detail
}  // namespace millrace
