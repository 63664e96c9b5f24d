#include <catch2/catch_test_macros.hpp>

#include <millrace/app/worker/crash_handler.hpp>

namespace {

using namespace std::chrono_literals;
using Verdict = millrace::detail::Watchdog::Verdict;

// Returns the verdict on a thread that has spent this many seconds in an operator. A null `node` means outside any
// operator.
Verdict after(int seconds, const char* node, millrace::Duration callback_timeout = 2s, bool beating = false) {
  millrace::detail::Watchdog watchdog(callback_timeout, "");
  millrace::detail::ThreadProgress thread;
  thread.node.set(node);
  Verdict verdict = Verdict::fine;
  for (int second = 0; second < seconds; ++second) {
    if (beating) thread.beat();
    verdict = watchdog.check(thread, 1s);
  }
  return verdict;
}

}  // namespace

TEST_CASE("A thread that hangs outside any operator is overdue after two minutes, or a longer callback timeout") {
  CHECK(after(115, nullptr) == Verdict::fine);
  CHECK(after(125, nullptr) == Verdict::overdue);
  CHECK(after(125, nullptr, 5min) == Verdict::fine);
  CHECK(after(1000, nullptr, 2s, true) == Verdict::fine);
}

TEST_CASE("A call is suspect after half its timeout, and without one is never overdue") {
  CHECK(after(25, "map", 1min) == Verdict::fine);
  CHECK(after(35, "map", 1min) == Verdict::suspect);
  CHECK(after(65, "map", 1min) == Verdict::overdue);
  CHECK(after(55, "map", millrace::never) == Verdict::fine);
  CHECK(after(1000, "map", millrace::never) == Verdict::suspect);
  CHECK(after(1000, nullptr, millrace::never) == Verdict::suspect);
}
