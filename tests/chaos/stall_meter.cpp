#include "chaos/stall_meter.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "chaos/payments.hpp"

using namespace std::chrono_literals;

namespace chaos {

StallMeter::StallMeter(const std::string& brokers, const std::string& prefix)
    : reader_(brokers, prefix, quick_failover(), std::array{"chains"}),
      thread_([this](const std::stop_token& stop) { watch(stop); }) {}

bool StallMeter::has_reached(std::int64_t event_time) {
  const std::string start = format_time(event_time);
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  return !shops_.empty() && std::ranges::all_of(shops_, [&](const auto& shop) { return shop.second.window >= start; });
}

std::chrono::milliseconds StallMeter::take() {
  const std::scoped_lock lock(mutex_);
  return std::chrono::round<std::chrono::milliseconds>(std::exchange(longest_, {}));
}

void StallMeter::watch(const std::stop_token& stop) {
  try {
    for (std::size_t next = 0; !stop.stop_requested(); std::this_thread::sleep_for(20ms)) {
      reader_.poll();
      const Clock::time_point now = Clock::now();
      const std::scoped_lock lock(mutex_);
      for (; next < reader_.seen().size(); ++next) {
        const std::string& key = reader_.seen()[next].key;
        const std::size_t at = key.find('@');
        LastResult& last = shops_.try_emplace(key.substr(0, at), LastResult{now, ""}).first->second;
        longest_ = std::max(longest_, now - last.came);
        last = {now, key.substr(at + 1)};
      }
    }
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    failure_ = std::current_exception();
  }
}

}  // namespace chaos
