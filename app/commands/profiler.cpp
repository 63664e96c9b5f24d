#include <millrace/app/commands/profiler.hpp>

#include <algorithm>
#include <utility>

#include <pthread.h>

namespace millrace::detail {
namespace {

constexpr std::chrono::microseconds sample_interval{250};

Profiler::Seconds cpu_time(clockid_t clock) {
  timespec used{};
  ::clock_gettime(clock, &used);
  return std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
}

clockid_t own_cpu_clock() {
  clockid_t clock{};
  ::pthread_getcpuclockid(::pthread_self(), &clock);
  return clock;
}

}  // namespace

Profiler::Profiler()
    : thread_clock_(own_cpu_clock()),
      process_before_(cpu_time(CLOCK_PROCESS_CPUTIME_ID)),
      thread_before_(cpu_time(thread_clock_)),
      sampler_([this, watched = &thread_progress](const std::stop_token& stop) { sample(stop, *watched); }) {}

// A sample weighs as much as the CPU time used since the last, so an operator is not charged for waiting.
void Profiler::sample(const std::stop_token& stop, const ThreadProgress& watched) {
  Seconds last = thread_before_;
  for (bool stopping = false; !stopping;) {
    std::this_thread::sleep_for(sample_interval);
    stopping = stop.stop_requested();
    const char* const label = watched.node.get();
    const Seconds now = cpu_time(thread_clock_);
    profile_.samples += now > last ? 1 : 0;
    profile_.by_label[label] += now - std::exchange(last, now);
  }
  sampling_ = cpu_time(CLOCK_THREAD_CPUTIME_ID);
}

Profiler::Profile Profiler::stop() {
  sampler_.request_stop();
  sampler_.join();
  const Seconds own = cpu_time(thread_clock_) - thread_before_;
  profile_.other_threads = std::max(Seconds(), cpu_time(CLOCK_PROCESS_CPUTIME_ID) - process_before_ - own - sampling_);
  return profile_;
}

}  // namespace millrace::detail
