#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

namespace compare {

/// Counts the bytes that the local broker stores for one trial's topics, other than those of its warm-up.
class BrokerBytes {
 public:
  /// Whether the broker's logs of offsets and of transactions count too.
  enum class Coordinators { left_out, counted };

  /// The topics' names start with the id.
  BrokerBytes(int broker_pid, std::string id, Coordinators coordinators = Coordinators::left_out);

  /// Call it often, as purged files go after a minute.
  void follow();
  /// All that have been written so far.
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
