#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "results.hpp"
#include "totals.hpp"

namespace compare {

/// Formats a time like 2026-04-10T14:23:00.000Z.
std::string format_time(Time time);

/// Formats the value of a window's result, as millrace writes it.
std::string format_result(std::string_view customer, std::string_view start, std::string_view end, bool final,
                          const Totals& totals);

/// Computes the expected results of the window jobs in the simplest possible way.
class Model {
 public:
  void add(const std::string& customer, Time time, std::int64_t cents);

  /// Adds an order that is far enough ahead to close the windows of all others. The order's own windows stay open and
  /// give no result.
  void add_closing(const std::string& customer, Time time, std::int64_t cents);

  /// Returns the results for windows of this size. A window starts every minute.
  [[nodiscard]] Results results(std::chrono::minutes size) const;

  /// The sum of the fingerprints of all one-minute windows, open or closed.
  [[nodiscard]] std::size_t checksum() const;

 private:
  using Minutes = std::unordered_map<std::string, std::map<Minute, Totals>>;
  Minutes closed_;
  Minutes open_;
};

}  // namespace compare
