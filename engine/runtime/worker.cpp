#include <millrace/engine/runtime/worker.hpp>

#include <algorithm>
#include <iterator>
#include <new>

#include <millrace/engine/runtime/worker_loop.hpp>

namespace millrace::detail {
namespace {

template <class Work>
auto reporting_lack_of_memory(const Work& work) {
  try {
    return work();
  } catch (const std::bad_alloc& error) {
    throw SystemFault(describe_system_fault(error));
  }
}

}  // namespace

Worker::Worker(const Environment& environment)
    : loop_(environment.live() ? make_live_loop(environment) : make_replay_loop(environment)) {}

Worker::~Worker() = default;

Worker::Status Worker::step() {
  return reporting_lack_of_memory([&] { return loop_->step(); });
}
bool Worker::commit() {
  return reporting_lack_of_memory([&] { return loop_->commit_now(); });
}
bool Worker::wind_down() {
  return reporting_lack_of_memory([&] { return loop_->wind_down(); });
}
Time Worker::next_commit() const { return loop_->next_commit(); }
bool Worker::running() const { return loop_->running(); }
const Counters& Worker::counters() const { return loop_->counters(); }
void Worker::count_open_windows() { loop_->count_open_windows(); }
void Worker::publish_state() { loop_->publish_state(); }
std::optional<double> Worker::progress() const { return loop_->task_manager().scheduler().progress(); }

std::vector<std::string> Worker::uncommitted_input() const {
  std::vector<std::string> spans;
  for (const auto& [id, assignment] : loop_->task_manager().assignments()) {
    if (assignment.task) std::ranges::move(assignment.task->uncommitted_input(), std::back_inserter(spans));
  }
  return spans;
}

}  // namespace millrace::detail
