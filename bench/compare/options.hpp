#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "setup.hpp"

namespace compare {

struct Options {
  Setup setup;
  std::vector<std::string> jobs;
  std::vector<std::string> engines{all_engines.begin(), all_engines.end()};
  std::int64_t events = 5'000'000;
  std::uint64_t seed = 1;
  int runs = 3;
  std::string memory_input = "tenth";
  std::filesystem::path output;
  bool quick = false;
  bool check_only = false;
};

/// The options, or the status to exit with once help or an error has been printed.
std::variant<Options, int> parse_options(int argc, char** argv);

}  // namespace compare
