#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace chaos {

/// Prints a line that starts with the time in UTC.
void say(const std::string& line);

/// Reports each fault as it happens, both on standard output and in a file, and totals the faults by kind.
class FaultReport {
 public:
  explicit FaultReport(std::filesystem::path file) : file_(std::move(file)) {}

  void note(const std::string& line) const;
  /// Counts one fault. `stall` is empty in a run that does not measure stalls.
  void count(const std::string& kind, std::optional<std::chrono::milliseconds> stall);
  void print_totals() const;

 private:
  std::filesystem::path file_;
  /// For each kind of fault, one entry per occurrence.
  std::map<std::string, std::vector<std::optional<std::chrono::milliseconds>>> stalls_;
};

}  // namespace chaos
