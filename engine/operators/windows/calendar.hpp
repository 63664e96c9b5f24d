#pragma once

#include <chrono>
#include <cstdint>

namespace millrace::detail {

/// Cuts time into the days of a zone. It remembers the last one, so it belongs to one thread.
class Calendar {
 public:
  struct Day {
    std::int64_t start = 0;
    std::int64_t end = 0;
  };

  /// Days start `offset` milliseconds after midnight: when the clocks first show that, or jump past it.
  Calendar(const std::chrono::time_zone& zone, std::int64_t offset) : zone_(&zone), offset_(offset) {}

  [[nodiscard]] const Day& day_of(std::int64_t time) const {
    if (time < last_.start || time >= last_.end) last_ = find(time);
    return last_;
  }

 private:
  [[nodiscard]] Day find(std::int64_t time) const;
  [[nodiscard]] std::int64_t start_of(std::int64_t day) const;

  const std::chrono::time_zone* zone_;
  std::int64_t offset_;
  mutable Day last_;
};

}  // namespace millrace::detail
