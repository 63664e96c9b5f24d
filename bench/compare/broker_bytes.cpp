#include "broker_bytes.hpp"

#include <algorithm>

namespace compare {

using Clock = std::chrono::steady_clock;

BrokerBytes::BrokerBytes(int broker_pid, std::string id, Coordinators coordinators)
    : data_("/proc/" + std::to_string(broker_pid) + "/cwd/data"), id_(std::move(id)), coordinators_(coordinators) {}

bool BrokerBytes::counts(const std::string& partition) const {
  if (partition.starts_with("__consumer_offsets-") || partition.starts_with("__transaction_state-")) {
    return coordinators_ == Coordinators::counted;
  }
  return partition.starts_with(id_) && partition.find("-warm-up") == std::string::npos;
}

void BrokerBytes::follow() {
  if (Clock::now() - counted_ > std::chrono::seconds(20)) count();
}

std::uintmax_t BrokerBytes::count() {
  counted_ = Clock::now();
  std::error_code gone;
  for (const auto& partition : std::filesystem::directory_iterator(data_)) {
    if (!counts(partition.path().filename())) continue;
    for (const auto& file : std::filesystem::directory_iterator(partition, gone)) {
      const std::string path = file.path();
      const std::size_t suffix = path.rfind(".log");
      const std::uintmax_t size = file.file_size(gone);
      if (suffix == std::string::npos || gone) continue;
      std::uintmax_t& most = sizes_[path.substr(0, suffix)];
      most = std::max(most, size);
    }
  }
  std::uintmax_t total = 0;
  for (const auto& [segment, size] : sizes_) total += size;
  return total;
}

}  // namespace compare
