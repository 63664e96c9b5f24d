#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace chaos {

/// A record in one of the program's output topics.
struct Output {
  std::string topic;
  std::string key;
  std::string value;

  /// Its topic, with its window or its origin: what must be there only once.
  [[nodiscard]] std::string identity() const;
};

struct Expected {
  Output output;
  /// For a count that was not running all the while: it may be missing, or anything from 1 to that in `output`.
  bool may_fall_short = false;
};

struct Verdict {
  std::int64_t right = 0;
  std::int64_t lost = 0;
  std::int64_t doubled = 0;
  std::int64_t wrong = 0;
  /// A line for each record that is not right.
  std::vector<std::string> faults;

  [[nodiscard]] bool clean() const { return faults.empty(); }
  [[nodiscard]] std::string counts() const;
  /// The counts and the first few faults.
  [[nodiscard]] std::string summary() const;
};

Verdict compare(const std::vector<Expected>& expected, const std::vector<Output>& seen);

}  // namespace chaos
