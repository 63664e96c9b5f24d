#pragma once

#include <string>
#include <vector>

#include "catalog/scenario.hpp"

/// A pattern over numbers, as plain data. Its steps are named `a`, `b` and so on.
struct PatternSpec {
  enum class Gap { none, unwanted, any };
  enum class Skip { nothing, to_next, past_last, to_first_of_second, to_last_of_second };

  struct Step {
    /// A value fits if it leaves this remainder. With `rises`, it must also exceed the first value of the match.
    Number modulus = 1;
    Number remainder = 0;
    bool rises = false;
    Gap before = Gap::unwanted;
    bool is_negated = false;
    Number least = 1;
    /// 0 stands for no limit.
    Number most = 1;
    Gap between = Gap::unwanted;
    bool is_optional = false;
    bool is_greedy = false;
  };

  /// Returns a valid pattern that depends only on the scenario's settings.
  [[nodiscard]] static PatternSpec random(const Scenario& scenario, bool may_skip);

  [[nodiscard]] mr::Pattern<Number> pattern() const;
  /// Returns the limit, the skip, and then each step's members, as numbers with commas between them.
  [[nodiscard]] std::string text() const;

  std::vector<Step> steps;
  Number within = 1;
  Skip skip = Skip::nothing;
};

/// Writes the matches and the late records. If the pattern skips nothing, it also writes the matches that time out.
void build_pattern(const PatternSpec& spec, const Scenario& scenario, mr::Topology& topology);
