#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

namespace compare {

/// Counts the bytes that the local broker stores for one trial's topics. The topics of the warm-up are left out.
class BrokerBytes {
 public:
  /// Whether the broker's internal topics for offsets and transactions are counted too.
  enum class Coordinators { left_out, counted };

  /// Counts the topics whose names start with `id`.
  BrokerBytes(int broker_pid, std::string id, Coordinators coordinators = Coordinators::left_out);

  /// Samples the files' sizes now and then. Call this often, because the broker deletes purged files after a minute.
  void follow();
  /// Returns the number of bytes written so far, including those of files that have since been deleted.
  std::uintmax_t count();

 private:
  [[nodiscard]] bool counts(const std::string& partition) const;

  std::filesystem::path data_;
  std::string id_;
  Coordinators coordinators_;
  std::map<std::string, std::uintmax_t> sizes_;
  std::chrono::steady_clock::time_point counted_;
};

}  // namespace compare
