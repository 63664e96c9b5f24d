#include <millrace/connectors/kafka/fetch/end_watcher.hpp>

#include <millrace/connectors/kafka/client/broker_monitor.hpp>
#include <millrace/engine/io/clock.hpp>

namespace millrace::detail::kafka {

std::optional<EndProbe> EndWatcher::probe(const TopicPartition& partition) {
  const bool is_repeated = !wanted_.insert(partition).second;
  if (pending_) {
    if (const std::optional<Offsets> ends = pending_()) {
      pending_ = nullptr;
      const Time writable_since = monitor_ ? monitor_->writable_since() : time_before_all;
      for (const auto& [answered, end] : *ends) answers_[answered] = {asked_at_, end, writable_since};
    }
  } else if (const Time now = SystemClock().now(); is_repeated && elapsed(asked_at_, now, std::chrono::seconds(1))) {
    asked_at_ = now;
    pending_ = admin_.ask_high_ends({wanted_.begin(), wanted_.end()});
    wanted_.clear();
  }
  const auto answer = answers_.find(partition);
  return answer == answers_.end() ? std::nullopt : std::optional(answer->second);
}

}  // namespace millrace::detail::kafka
