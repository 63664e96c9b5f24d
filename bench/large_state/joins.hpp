#pragma once

#include "../compare/setup.hpp"

namespace compare {

struct JoinOptions {
  std::vector<std::string> parts{"large", "hot-key", "foreign-key"};
  std::size_t budget_mib = 64;
  /// The size of the state in the part `large`, as a multiple of the budget.
  double state_ratio = 10;
  /// The number of left rows that share one key, in the parts `hot-key` and `foreign-key`.
  std::size_t rows = 1'000'000;
};

/// Runs the benchmark of joins that docs/benchmarks-state.md describes, and returns its report.
/// Throws unless every result is the model's.
std::string measure_joins(const Setup& setup, const JoinOptions& options);

}  // namespace compare
