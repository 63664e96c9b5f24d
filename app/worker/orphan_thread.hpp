#pragma once

#include <condition_variable>
#include <thread>

#include <millrace/app/cli/settings.hpp>
#include <millrace/app/http/status_registry.hpp>

namespace millrace::detail {

/// Whether a reset has left orphans to be removed. If so, it waits until the clock has passed the time of the reset,
/// because a row that is written with an earlier version would be taken for an orphan. Throws `Error`.
[[nodiscard]] bool prepare_for_orphans(const Plan& plan, const Settings& settings, kafka::Admin& admin);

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
