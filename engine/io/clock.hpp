#pragma once

#include <millrace/core/time.hpp>

namespace millrace::detail {

/// The wall clock, handed to the engine so that a test can move it.
class Clock {
 public:
  virtual ~Clock() = default;
  [[nodiscard]] virtual Time now() const = 0;
};

class SystemClock final : public Clock {
 public:
  [[nodiscard]] Time now() const override { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }
};

/// Whether `span` has gone by since `then`. A clock that was set back counts as having gone by, so that it never
/// holds up what happens at intervals.
[[nodiscard]] inline bool elapsed(Time then, Time now, Duration span) { return now < then || now - span >= then; }

}  // namespace millrace::detail
