#pragma once

#include <millrace/engine/runtime/task_manager.hpp>

namespace millrace::detail {

/// Makes all that the running tasks have done durable, exactly once. `all` includes tasks that have done nothing.
/// Returns whether there was anything. After a throw the tasks must be dropped, as their caches are ahead of their
/// disks.
bool commit(TaskManager& task_manager, const Environment& environment, bool all);

}  // namespace millrace::detail
