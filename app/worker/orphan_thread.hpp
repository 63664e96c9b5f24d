#pragma once

#include <condition_variable>
#include <thread>

#include <millrace/app/cli/settings.hpp>
#include <millrace/app/http/status_registry.hpp>

namespace millrace::detail {

/// Removes the orphans of a reset in the background, while this worker runs the application's first task. A failure is
/// logged and tried again, and never stops the worker. The destructor ends the thread.
class OrphanThread {
 public:
  /// The arguments must outlive this object.
  OrphanThread(const Plan& plan, const Settings& settings, const StatusRegistry& status);

 private:
  void work(const std::stop_token& stop);
  [[nodiscard]] bool runs_first_task() const;

  const Plan& plan_;
  const Settings& settings_;
  const StatusRegistry& status_;
  std::jthread thread_;
};

}  // namespace millrace::detail
