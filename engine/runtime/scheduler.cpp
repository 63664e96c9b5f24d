#include <millrace/engine/runtime/scheduler.hpp>

#include <algorithm>
#include <map>
#include <tuple>

#include <fmt/format.h>

#include <millrace/core/log.hpp>

namespace millrace::detail {
namespace {

using namespace std::chrono_literals;

// How long the partitions that are ahead wait for one whose records have stopped coming.
constexpr Duration longest_wait_for_records = 1s;
// Other workers can send frames faster than this worker reads them. Its own sources must still get turns, because no
// window closes until they move.
constexpr int most_frames_in_a_row = 16;
// Dead letters are seldom resent, so a busy worker seldom looks for them.
constexpr std::size_t reads_between_redrives = 16;
constexpr Duration noticeable_stall = 10s;
constexpr Duration stall_report_interval = 5min;

bool is_awaited(const SourceInput& input, const Clock& clock) {
  return input.behind() && !elapsed(input.watermarks().last_record_at(), clock.now(), longest_wait_for_records);
}

}  // namespace

Scheduler::Scheduler(Assignments& assignments, const Clock& clock) : clock_(clock) {
  std::map<std::string, Source> by_topic;
  for (auto& [id, assignment] : assignments) {
    if (!assignment.task) continue;
    Task* task = *tasks_.insert(tasks_.begin(), &*assignment.task);
    for (const auto& input : task->repartitions()) repartitions_.push_back({task, input.get()});
    for (const auto& input : task->sources()) {
      const PlannedInput& planned = input->planned();
      by_topic[planned.time_based ? fmt::format("family {}", planned.family) : planned.topic].partitions.push_back(
          {task, input.get()});
      if (input->watermarks().loading()) loading_.push_back({task, input.get()});
    }
  }
  for (auto& [topic, source] : by_topic) sources_.push_back(std::move(source));
}

bool Scheduler::finish_started_work() {
  for (std::size_t tries = repartitions_.size(); tries > 0 && frames_in_a_row_ < most_frames_in_a_row; --tries) {
    const auto& [task, input] = repartitions_[repartition_turn_++ % repartitions_.size()];
    if (task->firing() || !task->pull(*input)) continue;
    ++frames_in_a_row_;
    return true;
  }
  const auto firing = std::ranges::find_if(tasks_, &Task::firing);
  if (firing != tasks_.end()) (*firing)->fire();
  return firing != tasks_.end();
}

bool Scheduler::read_source() {
  const bool frames_may_wait = std::exchange(frames_in_a_row_, 0) == most_frames_in_a_row;
  if (++reads_ % reads_between_redrives == 0 && std::ranges::any_of(tasks_, &Task::pull_redriven)) return true;
  std::erase_if(loading_, [](const auto& slot) { return !slot.input->watermarks().loading(); });
  if (std::ranges::any_of(loading_, [](const auto& slot) { return slot.task->pull(*slot.input); })) return true;
  if (std::ranges::any_of(loading_, [&](const auto& slot) { return is_awaited(*slot.input, clock_); }))
    return frames_may_wait;
  for (std::size_t tries = sources_.size(); tries > 0; --tries) {
    if (pull(sources_[source_turn_++ % sources_.size()])) return true;
  }
  return std::ranges::any_of(tasks_, &Task::pull_redriven) || frames_may_wait;
}

bool Scheduler::pull(Source& source) {
  std::ranges::sort(source.partitions, {}, [](const auto& slot) {
    return std::tuple(slot.input->rank(), slot.input->partition(), slot.input->planned().node);
  });
  for (const auto& [task, input] : source.partitions) {
    if (input->reader().holds_scarce_memory() && task->pull(*input)) return true;
  }
  for (const auto& [task, input] : source.partitions) {
    if (task->pull(*input)) return true;
    if (input->planned().time_based && is_awaited(*input, clock_)) break;
  }
  return false;
}

bool Scheduler::behind() const {
  return std::ranges::any_of(sources_, [](const Source& source) {
    return std::ranges::any_of(source.partitions, [](const auto& slot) { return slot.input->behind(); });
  });
}

void Scheduler::report_stalls() {
  const Time now = clock_.now();
  for (Source& source : sources_) {
    const SourceInput& lowest =
        *std::ranges::min(source.partitions, {}, [](const auto& slot) { return slot.input->watermark(); }).input;
    const bool anything_waits =
        std::ranges::any_of(source.partitions, [](const auto& slot) { return slot.input->has_read(); });
    const Time last_record_at = lowest.watermarks().last_record_at();
    if (!lowest.planned().time_based || !anything_waits || now - last_record_at < noticeable_stall) continue;
    const Duration timeout = *lowest.planned().source->idle_timeout;
    if (now - last_record_at >= timeout || source.reported_stall == last_record_at) continue;
    if (!elapsed(source.reported_at, now, stall_report_interval)) continue;
    // A broker that fails makes partitions quiet too, and no idle_timeout helps with that.
    const Duration quiet = lowest.watermarks().confirmed_silence().value_or(WatermarkGenerator::Silence()).length;
    if (quiet < noticeable_stall) continue;
    source.reported_at = now;
    source.reported_stall = last_record_at;
    log::warning(fmt::format(
        "open windows wait on topic '{}' partition {}, which has had no record for {} s. {}", lowest.planned().topic,
        lowest.partition(), quiet.count() / 1000,
        timeout == never ? "With idle_timeout 'never' they wait for its next; to let them close, set --idle-timeout"
                         : fmt::format("It follows {} once it has been quiet for idle_timeout, {}; for sooner results, "
                                       "lower --idle-timeout",
                                       lowest.planned().follows_partitions() ? "the other partitions" : "the clock",
                                       to_string(timeout))));
  }
}

std::optional<double> Scheduler::progress() const {
  double sum = 0;
  double count = 0;
  for (const Source& source : sources_) {
    for (const auto& slot : source.partitions) {
      const std::optional<double> share = slot.input->progress();
      if (!share) return std::nullopt;
      sum += *share;
      ++count;
    }
  }
  return count > 0 ? std::optional(sum / count) : std::nullopt;
}

}  // namespace millrace::detail
