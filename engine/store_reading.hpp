#pragma once

#include <functional>
#include <string>

#include <millrace/engine/context.hpp>

namespace millrace::detail {

/// Visits a task's share of a store whose description has `types`, as the records that its operator would send. The
/// task's state must have nothing open.
void read_store(TaskContext& task, const std::string& store, const std::function<void(const Record&)>& visit);

}  // namespace millrace::detail
