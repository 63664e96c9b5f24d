#include <cstdlib>

#include <catch2/catch_test_macros.hpp>
#include <sys/wait.h>
#include <unistd.h>

#include <millrace/app/last_words.hpp>

namespace {

// Whether a process outlives so many seconds of a thread that is outside any operator.
bool outlives(int seconds, bool beating, millrace::Duration callback_timeout = std::chrono::seconds(2)) {
  const pid_t child = ::fork();
  if (child == 0) {
    millrace::detail::Watchdog watchdog(callback_timeout, "");
    millrace::detail::Whereabouts thread;
    for (int second = 0; second < seconds; ++second) {
      if (beating) thread.beat();
      watchdog.look(thread, std::chrono::seconds(1));
    }
    std::_Exit(0);
  }
  int status = 0;
  REQUIRE(::waitpid(child, &status, 0) == child);
  REQUIRE(WIFEXITED(status));
  return WEXITSTATUS(status) == 0;
}

}  // namespace

TEST_CASE("A thread that hangs outside any operator ends its worker after two minutes, or a longer callback timeout") {
  CHECK(outlives(115, false));
  CHECK_FALSE(outlives(125, false));
  CHECK(outlives(1000, true));
  CHECK(outlives(1000, false, millrace::never));
}
