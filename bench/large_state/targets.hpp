#pragma once

#include <string>

namespace compare {

/// A Markdown table of ratios, each beside its target.
class Targets {
 public:
  void at_least(const std::string& name, double measured, double limit);
  void at_most(const std::string& name, double measured, double limit);

  /// Returns an empty text if there are no rows.
  [[nodiscard]] std::string table() const;

 private:
  void add(const std::string& name, double measured, const std::string& target, bool held);

  std::string rows_;
};

}  // namespace compare
