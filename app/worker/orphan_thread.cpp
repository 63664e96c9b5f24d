#include <millrace/app/worker/orphan_thread.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/app/correction/orphans.hpp>
#include <millrace/core/log.hpp>
#include <millrace/core/pause.hpp>
#include <millrace/engine/io/clock.hpp>
#include <millrace/engine/recovery/replica.hpp>

namespace millrace::detail {
namespace {

constexpr Duration longest_wait_for_clock = std::chrono::seconds(10);
constexpr Duration first_orphan_pause = std::chrono::seconds(1);
constexpr Duration longest_pause_in_catch_up = std::chrono::seconds(10);
// A step that has caught up reads whole outputs, and may have to wait for a long window to close.
constexpr Duration longest_orphan_pause = std::chrono::minutes(10);

}  // namespace

// Topics are listed, because describing one fails for a worker that has no permission for it, even if it is missing.
bool prepare_for_orphans(const Plan& plan, const Settings& settings, kafka::Admin& admin) {
  if (std::ranges::none_of(plan.graph().operators(), &OperatorNode::writes_rows) ||
      !admin.topics().contains(plan.reset_notes_topic()))
    return false;
  ClusterAccess cluster(plan, settings);
  const std::optional<ResetNote> note = read_reset_note(cluster);
  if (!note || !note->has_orphans) return false;
  const Duration behind = note->time() + Duration(1) - SystemClock().now();
  if (behind > longest_wait_for_clock) {
    throw Error(
        fmt::format("this machine's clock is {} behind that of the reset or of an earlier worker. Correct the "
                    "clock, or reset again with --keep-orphans",
                    to_string(behind)));
  }
  std::this_thread::sleep_for(behind);
  return true;
}

OrphanThread::OrphanThread(const Plan& plan, const Settings& settings, const StatusRegistry& status)
    : plan_(plan), settings_(settings), status_(status), thread_([this](const std::stop_token& stop) { work(stop); }) {}

bool OrphanThread::runs_first_task() const {
  const std::string first = task_name(plan_.subtopologies().front(), 0);
  return std::ranges::any_of(status_.report().tasks,
                             [&](const TaskReport& task) { return task.name == first && task.state == "running"; });
}

void OrphanThread::work(const std::stop_token& stop) {
  using Status = OrphanRemoval::Status;
  std::uint64_t failures = 0;
  for (Duration pause = first_orphan_pause; pause_unless_stopped(pause, stop);) try {
      if (!runs_first_task()) continue;
      ClusterAccess cluster(plan_, settings_);
      cluster.check_stop = [&] {
        if (stop.stop_requested()) throw Error("the worker is stopping");
      };
      std::optional<ResetNote> note = read_reset_note(cluster);
      if (!note || !note->has_orphans) return;
      OrphanRemoval removal(cluster, *std::move(note));
      Status before = Status::catching_up;
      do {
        const Status status = removal.step();
        if (status == Status::finished) return;
        const Duration longest = status == Status::catching_up ? longest_pause_in_catch_up : longest_orphan_pause;
        pause = std::exchange(before, status) != status ? first_orphan_pause : std::min(pause * 3 / 2, longest);
      } while (pause_unless_stopped(pause, stop) && runs_first_task());
    } catch (const std::exception& error) {
      pause = std::min(2 * pause, longest_orphan_pause);
      if (!stop.stop_requested() && log::worth_repeating(++failures))
        log::warning(fmt::format("the removal of orphans after the reset will be tried again: {}", error.what()));
    }
}

}  // namespace millrace::detail
