#pragma once

#include "../compare/setup.hpp"

namespace compare {

struct MemoryOptions {
  std::vector<std::string> parts{"large", "endless"};
  std::size_t budget_mib = 128;
  int input_partitions = 32;
  int threads = 1;

  /// For the part `large`: the total size of the keys as a multiple of the budget, and the length of each key.
  double state_ratio = 10;
  std::size_t key_bytes = 512;

  /// For the part `endless`: the number of windows, and of new keys in each.
  std::size_t windows = 15;
  std::size_t keys_per_window = 400'000;
};

/// Runs the benchmark of memory that docs/benchmarks-state.md describes, and returns its report.
/// Throws unless every result is the model's.
std::string measure_memory(const Setup& setup, const MemoryOptions& options);

}  // namespace compare
