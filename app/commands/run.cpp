#include <millrace/app/cli/stop_signal.hpp>
#include <millrace/app/cli/summary.hpp>
#include <millrace/app/commands/commands.hpp>
#include <millrace/app/worker/crash_handler.hpp>
#include <millrace/app/worker/live_run.hpp>
#include <millrace/core/log.hpp>

namespace millrace::detail {

void run(const Graph& graph, const Plan& plan, const Settings& settings, const Metrics& metrics) {
  CurrentHandle handle(plan, settings, metrics);
  LiveRun live(graph, settings, handle, false);
  live.prepare();
  const StopSignal stop;
  const FatalSignals fatal_signals(settings.invocation);
  const auto began = std::chrono::steady_clock::now();
  const auto wants_stop = [&] {
    if (stop.received() == 0) return false;
    log::info("stopping; if Kafka is unreachable, send the same signal again to exit at once, which loses nothing");
    return true;
  };
  const Counters counters = live.work({.wants_stop = wants_stop});
  log::info("stopped");
  log::tell(summarize(handle.get()->plan, counters, std::chrono::steady_clock::now() - began));
}

}  // namespace millrace::detail
