#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "trial.hpp"

namespace compare {

struct Options {
  Setup setup;
  std::vector<std::string> jobs{all_jobs.begin(), all_jobs.end()};
  std::vector<std::string> engines{bare_loop, millrace, kafka_streams};
  std::int64_t events = 5'000'000;
  std::uint64_t seed = 1;
  int runs = 1;
  std::string memory_input = "tenth";
  int broker_pid = 0;
  bool quick = false;
  bool check_only = false;
};

/// The options, or the status to exit with once help or an error has been printed.
std::variant<Options, int> parse_options(int argc, char** argv);

}  // namespace compare
