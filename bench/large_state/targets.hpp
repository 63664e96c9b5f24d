#pragma once

#include <string>

namespace compare {

/// A Markdown table of ratios, each beside its target.
class Targets {
 public:
  void at_least(const std::string& name, double measured, double limit);
  void at_most(const std::string& name, double measured, double limit);
  /// The target for a worker's peak resident set is 1.25 times its `--memory`, plus 32 MiB for the program itself.
  void within_memory(const std::string& name, double peak_mebibytes, double budget_mebibytes) {
    at_most(name + ": (peak resident - 32 MiB) / budget", (peak_mebibytes - 32) / budget_mebibytes, 1.25);
  }

  /// Returns an empty text if there are no rows.
  [[nodiscard]] std::string table() const;

 private:
  void add(const std::string& name, double measured, const std::string& target, bool held);

  std::string rows_;
};

}  // namespace compare
