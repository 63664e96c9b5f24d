#include <millrace/engine/runtime/assignment.hpp>

namespace millrace::detail {

Assignment::Assignment(const Environment& environment, const Replica::Dependencies& dependencies, TaskId id)
    : replica(dependencies, environment.plan.subtopologies().at(id.subtopology), id.partition),
      environment_(environment),
      id_(id) {}

void Assignment::publish_state() {
  if (environment_.listeners.empty()) return;
  watermarks_.read = task->input_watermarks();
  if (!task->behind_watermarks()) watermarks_.reflected = watermarks_.read;
  environment_.notify(&TaskListener::on_committed_state, id_, replica.backend(), watermarks_);
}

void Assignment::stop() {
  if (!task) return;
  task.reset();
  environment_.notify(&TaskListener::on_task_stopped, id_);
}

}  // namespace millrace::detail
