#include "chaos/fault_report.hpp"

#include <algorithm>
#include <fstream>

#include <fmt/chrono.h>

namespace chaos {
namespace {

std::string with_time(const std::string& line) {
  return fmt::format("{:%T} {}\n", std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now()),
                     line);
}

std::string in_seconds(std::chrono::duration<double> stall) { return fmt::format("{:.1f} s", stall.count()); }

}  // namespace

void say(const std::string& line) {
  fmt::print("{}", with_time(line));
  std::fflush(stdout);
}

void FaultReport::note(const std::string& line) const {
  say(line);
  std::ofstream(file_, std::ios::app) << with_time(line);
}

void FaultReport::count(const std::string& kind, std::optional<std::chrono::milliseconds> stall) {
  stalls_[kind].push_back(stall);
  if (stall) note(fmt::format("    stall of {} ({})", in_seconds(*stall), kind));
}

void FaultReport::print_totals() const {
  fmt::print("\n");
  for (auto [kind, stalls] : stalls_) {
    std::ranges::sort(stalls);
    if (stalls.back()) {
      fmt::print("{:5} {:30} longest stall {:>7}, median {:>7}\n", stalls.size(), kind, in_seconds(*stalls.back()),
                 in_seconds(*stalls[stalls.size() / 2]));
    } else {
      fmt::print("{:5} {}\n", stalls.size(), kind);
    }
  }
  fmt::print("\n");
}

}  // namespace chaos
