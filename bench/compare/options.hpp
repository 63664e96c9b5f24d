#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "command_line.hpp"
#include "setup.hpp"

namespace compare {

/// The number of events with `--quick`. The performance targets assume a longer input.
inline constexpr std::int64_t quick_events = 1'000'000;

struct Options {
  Setup setup;
  std::vector<std::string> jobs;
  std::vector<std::string> engines{all_engines.begin(), all_engines.end()};
  std::int64_t events = 20'000'000;
  std::uint64_t seed = 1;
  int runs = 3;
  std::string memory_input = "tenth";
  std::filesystem::path output;
  bool check_only = false;
};

/// Adds the comparison's options, parses them, and applies the defaults of `--quick` and `--check`.
Options parse_options(CommandLine& command_line);

}  // namespace compare
