#pragma once

#include <millrace/core/time.hpp>

namespace millrace::detail {

/// The wall clock. It is passed to the engine, so that a test can control it.
class Clock {
 public:
  virtual ~Clock() = default;
  [[nodiscard]] virtual Time now() const = 0;
};

class SystemClock final : public Clock {
 public:
  [[nodiscard]] Time now() const override { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }
};

/// Whether `span` has passed since `then`. It is also true if the clock has been set back, so that periodic work is
/// never held up by that.
[[nodiscard]] inline bool elapsed(Time then, Time now, Duration span) { return now < then || now - span >= then; }

}  // namespace millrace::detail
