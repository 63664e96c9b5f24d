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

  /// Returns the topic together with the record's window or origin. Each identity must occur only once in the output.
  [[nodiscard]] std::string identity() const;
};

struct Expected {
  Output output;
  /// Set for a count that did not run for its whole window. The record may then be missing, or hold any count from 1 to
  /// the one in `output`.
  bool may_fall_short = false;
};

struct Verdict {
  std::int64_t right = 0;
  std::int64_t lost = 0;
  std::int64_t doubled = 0;
  std::int64_t wrong = 0;
  /// One line for each record that is lost, doubled or wrong.
  std::vector<std::string> faults;

  [[nodiscard]] bool clean() const { return faults.empty(); }
  [[nodiscard]] std::string counts() const;
  /// The counts and the first few faults.
  [[nodiscard]] std::string summary() const;
};

Verdict compare(const std::vector<Expected>& expected, const std::vector<Output>& seen);

}  // namespace chaos
