#include <millrace/connectors/kafka/group/offset_watcher.hpp>

#include <millrace/core/log.hpp>
#include <millrace/engine/io/clock.hpp>

namespace millrace::detail::kafka {
namespace {

constexpr Duration offset_watch_interval{500};

}  // namespace

OffsetWatcher::OffsetWatcher(KafkaSettings settings, const Plan& plan, Topics& topics)
    : settings_(std::move(settings)), group_name_(plan.app_id()) {
  for (const Subtopology& subtopology : plan.subtopologies()) {
    for (const PlannedInput& input : subtopology.inputs) {
      const std::int32_t count = topics.input(input.topic).traits().partitions;
      for (std::int32_t partition = 0; partition < count; ++partition) partitions_.emplace_back(input.topic, partition);
    }
  }
}

std::vector<InputOffset> OffsetWatcher::poll() {
  if (answer_.valid()) {
    return answer_.wait_for(Duration(0)) == std::future_status::ready ? answer_.get() : std::vector<InputOffset>();
  }
  if (const Time now = SystemClock().now(); elapsed(asked_at_, now, offset_watch_interval)) {
    asked_at_ = now;
    answer_ = std::async(std::launch::async, [this] { return read(); });
  }
  return {};
}

std::vector<InputOffset> OffsetWatcher::read() try {
  if (!group_) group_.emplace(settings_, group_name_, GroupOffsets::Kind::present);
  std::vector<InputOffset> offsets;
  for (auto& [partition, committed] : group_->fetch(partitions_, Duration(1000))) {
    offsets.push_back({partition.first, partition.second, committed.first, false, std::move(committed.second)});
  }
  return offsets;
} catch (const NoAnswer& no_answer) {
  log::debug(no_answer.what());
  return {};
} catch (const SystemFault& fault) {
  if (log::worth_repeating(++failures_)) log::warning(std::string("watermarks may move late: ") + fault.what());
  return {};
}

}  // namespace millrace::detail::kafka
