#pragma once

#include "../compare/setup.hpp"

namespace compare {

struct MemoryOptions {
  std::vector<std::string> parts{"large", "endless"};
  std::size_t budget_mib = 128;
  int input_partitions = 32;
  int threads = 1;

  /// The large state: its keys' bytes over the budget, and each key's length.
  double state_ratio = 10;
  std::size_t key_bytes = 512;

  /// The endless input.
  std::size_t windows = 15;
  std::size_t keys_per_window = 400'000;
};

/// Runs the benchmark of memory that docs/benchmarks-state.md describes, and returns its report.
/// Throws unless every result is the model's.
std::string measure_memory(const Setup& setup, const MemoryOptions& options);

}  // namespace compare
