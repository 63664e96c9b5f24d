#include <millrace/connectors/kafka/end_watcher.hpp>

#include <millrace/engine/clock.hpp>

namespace millrace::detail::kafka {

std::optional<EndProbe> EndWatcher::probe(const TopicPartition& partition) {
  wanted_.insert(partition);
  if (asking_) {
    if (const std::optional<Offsets> ends = admin_.high_ends()) {
      asking_ = false;
      for (const auto& [answered, end] : *ends) answers_[answered] = {asked_at_, end};
    }
  } else if (const Time now = SystemClock().now(); elapsed(asked_at_, now, std::chrono::seconds(1))) {
    asked_at_ = now;
    asking_ = true;
    admin_.ask_high_ends({wanted_.begin(), wanted_.end()});
    wanted_.clear();
  }
  const auto answer = answers_.find(partition);
  return answer == answers_.end() ? std::nullopt : std::optional(answer->second);
}

}  // namespace millrace::detail::kafka
