#include <millrace/app/worker/crash_handler.hpp>

#include <algorithm>
#include <cstdlib>

#include <fmt/format.h>
#include <unistd.h>

namespace millrace::detail {
namespace {

// librdkafka can deadlock, and then its own timeouts never expire. The stuck thread would keep its tasks' local state
// locked against all other threads, so calls outside operators have a limit too.
constexpr Duration longest_library_call = std::chrono::minutes(2);

struct FatalSignal {
  int number;
  const char* name;
  struct sigaction previous;
};

// These are globals because a signal handler can reach nothing else.
std::array<FatalSignal, 5> fatal_signals{
    {{SIGSEGV, "SIGSEGV"}, {SIGBUS, "SIGBUS"}, {SIGFPE, "SIGFPE"}, {SIGILL, "SIGILL"}, {SIGABRT, "SIGABRT"}}};
std::string_view fatal_invocation;

// Neither allocates nor takes a lock, so a signal handler may call it.
template <class... Args>
void print_to_stderr(fmt::format_string<Args...> format, Args&&... args) {
  std::array<char, 4096> text;
  const auto written = fmt::format_to_n(text.data(), text.size(), format, std::forward<Args>(args)...);
  std::ignore = ::write(STDERR_FILENO, text.data(), written.out - text.data());
}

void print_position(const ThreadProgress& at, std::string_view invocation) {
  const char* node = at.node.get();
  if (node == nullptr) return print_to_stderr(" outside any operator\n");
  const bool on_record = at.on_record.get();
  print_to_stderr(" in '{}', {} topic {}, partition {}, offset {}\n", node,
                  on_record ? "on the record at" : "while sending results, with the input at", at.topic.get(),
                  at.partition.get(), at.offset.get());
  if (!on_record || invocation.empty()) return;
  print_to_stderr("{}\n  {} skip --record {}:{}:{}", skip_advice, invocation, at.topic.get(), at.partition.get(),
                  at.offset.get());
  at.item.get() >= 0 ? print_to_stderr(":{}\n", at.item.get()) : print_to_stderr("\n");
}

void on_fatal_signal(int number) {
  for (const FatalSignal& signal : fatal_signals) {
    if (signal.number != number) continue;
    print_to_stderr("error: fatal signal {}", signal.name);
    print_position(thread_progress, fatal_invocation);
    ::sigaction(number, &signal.previous, nullptr);
  }
  ::raise(number);
}

}  // namespace

FatalSignals::FatalSignals(std::string_view invocation) {
  fatal_invocation = invocation;
  struct sigaction action{};
  action.sa_handler = &on_fatal_signal;
  action.sa_flags = SA_ONSTACK;
  for (FatalSignal& signal : fatal_signals) ::sigaction(signal.number, &action, &signal.previous);
}

FatalSignals::~FatalSignals() {
  for (const FatalSignal& signal : fatal_signals) ::sigaction(signal.number, &signal.previous, nullptr);
}

SignalStack::SignalStack() : memory_(std::size_t{128} << 10) {
  const stack_t stack{.ss_sp = memory_.data(), .ss_size = memory_.size()};
  ::sigaltstack(&stack, &previous_);
}

SignalStack::~SignalStack() { ::sigaltstack(&previous_, nullptr); }

Watchdog::Verdict Watchdog::check(const ThreadProgress& thread, Duration slept) {
  const std::array seen{static_cast<std::int64_t>(thread.beats.get()), thread.offset.get(), thread.item.get()};
  stuck_ = std::exchange(last_seen_, seen) == seen ? stuck_ + slept : Duration(0);
  if (thread.node.get() == nullptr) {
    const Duration longest = std::max(deadline_ == never ? Duration(0) : deadline_, longest_library_call);
    return stuck_ <= longest ? Verdict::fine : deadline_ == never ? Verdict::suspect : Verdict::overdue;
  }
  if (stuck_ > deadline_) return Verdict::overdue;
  return stuck_ > (deadline_ == never ? std::chrono::minutes(1) : deadline_ / 2) ? Verdict::suspect : Verdict::fine;
}

std::string Watchdog::describe_stall(const ThreadProgress& thread) const {
  const char* node = thread.node.get();
  const std::int64_t seconds = stuck_.count() / 1000;
  if (node == nullptr)
    return fmt::format("a call to the Kafka client or to the disk has not returned for {} s", seconds);
  return fmt::format("a call in '{}' has not returned for {} s, at topic {}, partition {}, offset {}", node, seconds,
                     thread.topic.get(), thread.partition.get(), thread.offset.get());
}

void Watchdog::end_process(const ThreadProgress& thread) const {
  if (thread.node.get() == nullptr) {
    print_to_stderr("error: {}. Nothing is lost: start the worker again\n", describe_stall(thread));
  } else {
    print_to_stderr("error: a call has not returned within --callback-timeout, {},", to_string(deadline_));
    print_position(thread, invocation_);
  }
  std::_Exit(1);
}

}  // namespace millrace::detail
