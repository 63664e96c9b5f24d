#pragma once

#include "../compare/setup.hpp"

namespace compare {

struct RecoveryOptions {
  std::vector<std::string> engines{millrace, kafka_streams};
  std::size_t keys = 5'000'000;
  int orders_per_second = 5'000;
  int kills = 3;
  /// How long a worker runs before each kill. It must also have caught up by then.
  double seconds_between_kills = 5;
};

/// Runs the benchmark of recovery that docs/benchmarks-state.md describes, and returns its report.
/// Throws unless every result is the model's.
std::string measure_recovery(const Setup& setup, const RecoveryOptions& options);

}  // namespace compare
