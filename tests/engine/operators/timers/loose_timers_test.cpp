#include <map>
#include <random>

#include <catch2/catch_test_macros.hpp>

#include <millrace/connectors/memory/memory_backends.hpp>
#include <millrace/engine/operators/timers/loose_timers.hpp>

using namespace millrace;
using namespace millrace::detail;

namespace {

Changes commit_to(StateBackend& backend, TaskState& state) {
  Changes changes;
  state.collect(changes);
  backend.write(changes);
  return changes;
}

void fire_each_once_in_time(unsigned seed) {
  std::mt19937 random(seed);
  MemoryBackends backends;
  const auto backend = backends.open("task");
  CacheBudget budget;
  const Duration slack(random() % 3 * 20);
  std::optional<TaskState> state(std::in_place, *backend, budget);
  std::optional<LooseTimers> timers(std::in_place, *state, "timers", 'e', slack);
  std::map<std::string, Time, std::less<>> waiting;
  Time watermark = time_at(-500);
  const LooseTimers::Fire fire = [&](std::span<const std::string_view> ids) {
    for (const std::string_view id : ids) {
      const auto found = waiting.find(id);
      REQUIRE(found != waiting.end());
      REQUIRE(found->second < watermark);
      waiting.erase(found);
    }
  };

  for (int step = 0; step < 3000; ++step) {
    const auto choice = random() % 100;
    if (choice < 90) {
      const std::string id = std::to_string(step) + std::string(random() % 400, '\0');
      timers->set(waiting[id] = watermark + Duration(random() % 100), id);
    } else if (choice < 98) {
      watermark += Duration(random() % 10);
      std::size_t effort = 1 + random() % 20;
      const Time reached = timers->fire_before(watermark, effort, fire);
      REQUIRE((reached == watermark || effort == 0));
      REQUIRE(std::ranges::all_of(waiting, [&](const auto& timer) { return timer.second + slack >= reached; }));
    } else {
      commit_to(*backend, *state);
      if (choice == 98) continue;
      timers.reset();
      timers.emplace(state.emplace(*backend, budget), "timers", 'e', slack);
    }
  }
  std::size_t effort = SIZE_MAX;
  watermark = time_after_all;
  CHECK(timers->fire_before(watermark, effort, fire) == time_after_all);
  CHECK(waiting.empty());
  commit_to(*backend, *state);
  CHECK_FALSE(backend->last_key("timers"));
}

}  // namespace

TEST_CASE("Loose timers fire once, never early and within their slack, through commits and reopenings") {
  for (unsigned seed = 0; seed < 10; ++seed) {
    CAPTURE(seed);
    fire_each_once_in_time(seed);
  }
}

TEST_CASE("Loose timers share entries, and none is written twice") {
  MemoryBackends backends;
  const auto backend = backends.open("task");
  CacheBudget budget;
  TaskState state(*backend, budget);
  LooseTimers timers(state, "timers", 'e', Duration(99));
  for (int time = 1; time <= 100; ++time) timers.set(time_at(time), std::to_string(time));
  CHECK(commit_to(*backend, state).size() == 1);
  timers.set(time_at(50), "later");
  CHECK(commit_to(*backend, state).bytes() < 40);
}
