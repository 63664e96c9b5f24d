#include <millrace/app/cli/stop_signal.hpp>

#include <atomic>

namespace millrace::detail {
namespace {

constexpr std::array<int, 4> signals{SIGINT, SIGTERM, SIGPIPE, SIGXFSZ};

// This is a global because a signal handler can reach nothing else.
std::atomic<int> received_signal;

void remember(int signal) { received_signal = signal; }

}  // namespace

StopSignal::StopSignal() {
  received_signal = 0;
  for (std::size_t i = 0; i < signals.size(); ++i) {
    struct sigaction action{};
    action.sa_handler = signals[i] == SIGINT || signals[i] == SIGTERM ? &remember : SIG_IGN;
    action.sa_flags = static_cast<int>(SA_RESETHAND);
    ::sigaction(signals[i], &action, &previous_[i]);
  }
}

StopSignal::~StopSignal() {
  for (std::size_t i = 0; i < signals.size(); ++i) ::sigaction(signals[i], &previous_[i], nullptr);
}

int StopSignal::received() const { return received_signal.load(std::memory_order_relaxed); }

}  // namespace millrace::detail
