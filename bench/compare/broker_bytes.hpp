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
  /// The topics' names start with the id.
  BrokerBytes(int broker_pid, std::string id);

  /// Call it often, as purged files go after a minute.
  void follow();
  /// All that have been written so far.
  std::uintmax_t count();

 private:
  std::filesystem::path data_;
  std::string id_;
  std::map<std::string, std::uintmax_t> sizes_;
  std::chrono::steady_clock::time_point counted_;
};

}  // namespace compare
