#include <millrace/app/profiler.hpp>

#include <ctime>

#include <millrace/core/whereabouts.hpp>

namespace millrace::detail {
namespace {

constexpr std::chrono::microseconds sample_interval{250};

Profiler::Seconds cpu_time(clockid_t clock) {
  timespec used{};
  ::clock_gettime(clock, &used);
  return std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
}

}  // namespace

Profiler::Profiler()
    : process_before_(cpu_time(CLOCK_PROCESS_CPUTIME_ID)),
      thread_before_(cpu_time(CLOCK_THREAD_CPUTIME_ID)),
      sampler_([this, watched = &whereabouts](const std::stop_token& stop) {
        for (; !stop.stop_requested(); std::this_thread::sleep_for(sample_interval)) ++samples_[watched->node.get()];
        sampling_ = cpu_time(CLOCK_THREAD_CPUTIME_ID);
      }) {}

Profiler::Profile Profiler::stop() {
  sampler_.request_stop();
  sampler_.join();
  const Seconds own = cpu_time(CLOCK_THREAD_CPUTIME_ID) - thread_before_;
  Profile profile{.other_threads =
                      std::max(Seconds(), cpu_time(CLOCK_PROCESS_CPUTIME_ID) - process_before_ - own - sampling_)};
  samples_.erase(waiting);
  if (samples_.empty()) samples_[nullptr] = 1;
  for (const auto& [label, count] : samples_) profile.samples += count;
  for (const auto& [label, count] : samples_) {
    profile.by_label[label] = own * static_cast<double>(count) / static_cast<double>(profile.samples);
  }
  return profile;
}

}  // namespace millrace::detail
