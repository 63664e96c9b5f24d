#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "setup.hpp"

namespace compare {

/// The options of `./run bench hard`.
struct HardOptions {
  [[nodiscard]] bool has(std::string_view name) const { return std::ranges::count(cases, name) > 0; }

  /// Prints part of a table. With `--check` it prints nothing.
  void print(std::string_view rows) const {
    if (!check_only) std::cout << rows << std::flush;
  }

  void note_checked(std::string_view name) const {
    if (check_only) fmt::print(stderr, "The case {} equals the model\n", name);
  }

  Setup setup;
  std::vector<std::string> cases;
  std::vector<std::string> engines{millrace, kafka_streams};
  std::vector<std::int64_t> divisors{10, 1};
  int runs = 1;
  /// The folder with the `yardstick` of another build, which takes turns with this one. It may be empty.
  std::string baseline;
  /// For how long an idle worker is measured.
  std::chrono::seconds idle_time{60};
  bool check_only = false;
};

}  // namespace compare
