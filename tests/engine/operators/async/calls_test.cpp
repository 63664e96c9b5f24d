#include <atomic>
#include <latch>
#include <set>
#include <thread>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <millrace/engine/operators/async/call_executor.hpp>

#include "support/harness.hpp"
#include "support/process.hpp"

using Catch::Matchers::ContainsSubstring;
using Moment = mr::detail::MemoryLog::Moment;

namespace {

std::string spelled(const Sample& sample) { return sample.key + "@" + std::to_string(mr::detail::millis(sample.time)); }

struct Inline : Harness {
  explicit Inline(const mr::Topology& topology, std::int32_t partitions = 1) : Harness(topology, partitions) {
    settings.operators.of<mr::detail::AsyncSettings>().calls_inline = true;
  }
};

}  // namespace

TEST_CASE("An effect waits for its record's commit, and is off in a replay") {
  Lines fired;
  mr::Topology topology;
  samples(topology).effect("mail", [&](const Sample& sample) { fired.push_back(spelled(sample)); }).to("out");
  Inline harness(topology);
  harness.put("A", 1);
  int aborts = 0;
  harness.log.on_moment = [&](Moment moment) {
    if (moment != Moment::before_commit || aborts == 3) return;
    ++aborts;
    CHECK(fired.empty());
    throw mr::detail::TransactionLost("as planned");
  };
  for (int round = 0; round < 4; ++round) harness.settle();
  CHECK(aborts == 3);
  CHECK(fired == Lines{"A@1"});
  CHECK(harness.values().size() == 1);

  Inline replay(topology);
  replay.put("B", 1);
  replay.replay();
  CHECK(fired.size() == 1);
  CHECK(replay.worker().counters().effects_held_back == 1);
  CHECK(replay.values().size() == 1);
}

TEST_CASE("After resets an effect fires for all that had not had it, and for nothing else") {
  const int resets = GENERATE(1, 2);
  Lines fired;
  bool down = true;
  const auto mail = [&](const Sample& sample) {
    if (down && sample.key == "retried") throw std::runtime_error("no answer");
    fired.push_back(spelled(sample));
  };
  const auto twice = [](const Sample& sample) { return std::vector{sample, {sample.key, sample.time + 100ms}}; };
  mr::Topology topology;
  samples(topology).repartition("shuffle").flat_map(twice).effect("mail", mail);
  Inline harness(topology, 2);
  harness.put(0, "done", 1);
  harness.put(0, "retried", 2);
  harness.put(1, "done", 3);
  harness.settle();
  harness.log.fetch_limit = [](const std::string& topic, std::int32_t) {
    return topic.ends_with("repartition") ? 0 : 100;
  };
  harness.put(1, "in a frame", 4);
  harness.settle();
  harness.put(1, "unread", 5);
  CHECK(sorted(std::exchange(fired, {})) == Lines{"done@1", "done@101", "done@103", "done@3"});

  harness.reset();
  if (resets == 2) {
    harness.settle();  // All input is read again, and stays in frames.
    harness.reset();
  }
  down = false;
  harness.log.fetch_limit = nullptr;
  harness.settle();
  CHECK(sorted(std::exchange(fired, {})) ==
        Lines{"in a frame@104", "in a frame@4", "retried@102", "retried@2", "unread@105", "unread@5"});
  harness.reset();
  harness.settle();
  CHECK(fired.empty());
}

TEST_CASE("After a reset, an effect on windows fires for those that were still open") {
  Lines fired;
  mr::Topology topology;
  windows(samples(topology), mr::tumbling(10ms)).count("counts").to_stream().effect("alert", [&](const auto& result) {
    fired.push_back(spell(result.key, mr::detail::millis(result.start), 0, true, std::to_string(result.value)));
  });
  Inline harness(topology);
  for (const int time : {1, 11, 12}) harness.put("A", time);
  harness.settle();
  harness.reset();
  harness.put("A", 21);
  harness.settle();
  CHECK(fired == Lines{"A[0,0)=1", "A[10,0)=2"});
}

TEST_CASE("A reset by a changed program finds what the old one had handled, or refuses") {
  Lines fired;
  bool down = true;
  const auto alerts = [&](const char* store, const char* effect) {
    mr::Topology topology;
    const auto alert = [&](const auto& result) {
      if (down && mr::detail::millis(result.start) == 10) throw std::runtime_error("no answer");
      fired.push_back(std::to_string(mr::detail::millis(result.start)));
    };
    windows(samples(topology), mr::tumbling(10ms), true).count(store).to_stream().effect(effect, alert);
    return topology;
  };
  Inline harness(alerts("counts", "alert"));
  for (const int time : {1, 11, 21}) harness.put("A", time);
  harness.settle();
  harness.upgrade(alerts("counts", "renamed"));
  CHECK_THROWS_WITH(harness.reset(), ContainsSubstring("has not run an effect of that name"));
  harness.upgrade(alerts("renamed", "alert"));
  harness.reset();
  down = false;
  harness.put("A", 31);
  harness.settle();
  CHECK(fired == Lines{"0", "10", "20"});
}

TEST_CASE("After a reset, a join's results have no effect again, however far behind its watermark was") {
  const bool outer = GENERATE(false, true);
  Lines fired;
  mr::Topology topology;
  const auto side = [all = samples(topology)](std::int64_t amount, const char* name) {
    return all.filter([amount](const Sample& sample) { return sample.amount == amount; }).repartition(name);
  };
  const auto both = [](const Sample& left, const std::optional<Sample>& right) {
    return spelled(left) + (right ? "+" + spelled(*right) : "");
  };
  const auto left = side(1, "left");
  const auto right = side(2, "right");
  (outer ? left.left_join("pairs", right, mr::within(10ms), both) : left.join("pairs", right, mr::within(10ms), both))
      .effect("mail", [&](const std::string& pair) { fired.push_back(pair); });
  Inline harness(topology, 2);  // The second partition stays empty, and holds the watermark.
  harness.put(0, "A", 1, 1);
  harness.put(0, "A", 2, 2);
  harness.put(0, "alone", 3, 1);
  harness.settle();
  harness.log.fetch_limit = [](const std::string& topic, std::int32_t) { return topic == "in" ? 100 : 0; };
  harness.put(0, "A", 4, 2);
  harness.settle();
  harness.put(0, "A", 5, 2);
  CHECK(std::exchange(fired, {}) == Lines{"A@1+A@2"});

  harness.reset();
  harness.log.fetch_limit = nullptr;
  for (const int partition : {0, 1}) harness.put(partition, "end", 100, 0);
  harness.settle();
  CHECK(sorted(fired) == Lines{"A@1+A@4", "A@1+A@5"} + (outer ? Lines{"alone@3"} : Lines()));
}

TEST_CASE("An effect behind a foreign key join is fenced, though keys are in its records' branches") {
  Lines fired;
  mr::Topology topology;
  const auto both = [](const std::string& left, const std::string& right) { return left + "+" + right; };
  topology.table<std::string>("in")
      .join("joined", topology.table<std::string>("right"), std::identity(), both)
      .to_stream()
      .effect("mail", [&](const std::optional<std::string>& row) { fired.push_back(row.value_or("-")); });
  Inline harness(topology);
  harness.put_raw("a", "f");
  harness.settle();
  harness.reset();
  harness.settle();
  harness.log.append("right", {.key = "f", .value = "F", .timestamp = harness.clock.now(), .partition = 0});
  harness.settle();
  CHECK(fired == Lines{"f+F"});
}

TEST_CASE("A dead letter that is sent back just before a reset has its effect after it") {
  Lines fired;
  bool down = true;
  mr::Topology topology;
  samples(topology).effect("mail", [&](const Sample& sample) {
    if (down && sample.key != "done") throw mr::PermanentFailure("no");
    fired.push_back(sample.key);
  });
  Inline harness(topology);
  for (const char* key : {"done", "resent"}) harness.put(key, 1);
  harness.settle();
  CHECK(harness.resend() == 1);
  harness.reset();
  down = false;
  harness.settle();
  CHECK(fired == Lines{"done", "resent"});
}

TEST_CASE("A dead letter is one still after resets, and has its effect only when it is sent back") {
  const bool before_effect = GENERATE(false, true);
  Lines fired;
  bool broken = true;
  mr::Topology topology;
  const auto fail = [&](bool here, const Sample& sample) {
    if (here && broken && sample.key == "dead") throw mr::PermanentFailure("no");
  };
  samples(topology)
      .peek([&](const Sample& sample) { fail(before_effect, sample); })
      .effect("mail",
              [&](const Sample& sample) {
                fail(!before_effect, sample);
                fired.push_back(sample.key);
              })
      .to("out");
  Inline harness(topology);
  harness.on_bad_record(mr::OnBadRecord::dead_letter);
  for (const char* key : {"done", "dead"}) harness.put(key, 1);
  harness.settle();
  broken = false;
  for (int resets = 0; resets < 2; ++resets) {
    harness.reset();
    harness.settle();
  }
  CHECK(fired == Lines{"done"});
  CHECK(harness.values().size() == 3);
  CHECK(harness.resend() == 1);
  harness.settle();
  harness.reset();
  harness.settle();
  CHECK(fired == Lines{"done", "dead"});
  CHECK(harness.resend() == 0);
}

TEST_CASE("A dead letter that no longer fits its place waits again, and the worker goes on") {
  const auto refuse = [](const auto&) { throw mr::PermanentFailure("no"); };
  mr::Topology before;
  samples(before).effect("mail", refuse);
  Inline harness(before);
  harness.put("A", 1);
  harness.settle();
  CHECK(harness.resend() == 1);
  mr::Topology after;
  samples(after).effect("post", [](const Sample&) {}).to("out");
  harness.upgrade(after);
  harness.put("B", 2);
  harness.settle();
  CHECK(harness.values().size() == 1);
  CHECK_THAT(harness.values("in.dlt").at(1), ContainsSubstring("this program has no 'mail'"));
  harness.upgrade(before);
  CHECK(harness.resend() == 1);
}

TEST_CASE("Calls run side by side up to their bound, one of a key at a time, and the backlog is bounded too") {
  constexpr int bound = 3;
  std::mutex mutex;
  std::set<std::string> running;
  std::size_t most = 0;
  std::atomic<bool> overlapped = false;
  std::atomic<bool> open = false;
  const auto fetch = [&](const Sample& sample) {
    std::unique_lock lock(mutex);
    if (!running.insert(sample.key).second) overlapped = true;
    most = std::max(most, running.size());
    lock.unlock();
    open.wait(false);
    lock.lock();
    running.erase(sample.key);
    return spelled(sample);
  };
  mr::Topology topology;
  samples(topology).look_up("get", fetch, {.concurrency = bound, .timeout = 10min}).to("out");
  Harness harness(topology, 2);
  harness.settings.operators.of<mr::detail::AsyncSettings>().call_backlog = 10;
  harness.settings.batch_records = 5;
  for (int time = 0; time < 200; ++time) harness.put(time % 2, std::string(1, static_cast<char>('a' + time % 8)), time);
  REQUIRE(eventually([&] {
    harness.settle();
    const std::scoped_lock lock(mutex);
    return running.size() == bound;
  }));
  CHECK(harness.worker().counters().read < 30);
  open = true;
  open.notify_all();
  while (harness.values().size() < 200) harness.settle();

  CHECK(most == bound);
  CHECK(!overlapped);
  std::map<char, int> last;
  for (const std::string& value : harness.values()) {
    const int time = std::stoi(value.substr(2));
    CHECK(std::exchange(last[value[0]], time) <= time);
  }
}

TEST_CASE("A call that outlasts its timeout has failed") {
  const auto released = std::make_shared<std::latch>(1);
  mr::Topology topology;
  samples(topology).effect("stuck", [released](const Sample&) { released->wait(); }, {.retries = {}, .timeout = 20ms});
  Harness harness(topology);
  harness.put("A", 1);
  REQUIRE(eventually([&] {
    harness.settle();
    return !harness.values("in.dlt").empty();
  }));
  released->count_down();
  // The call must not outlive the types of its record, which are destroyed when the process ends.
  REQUIRE(eventually([] { return mr::detail::CallExecutor::running_jobs == 0; }));
  CHECK_THAT(harness.values("in.dlt").at(0), ContainsSubstring("timeout of 20ms"));
}

TEST_CASE("Jobs that do not block share one thread, and wait while all the permits are in use") {
  using mr::detail::CallExecutor;
  constexpr std::size_t concurrency = 1000;
  std::mutex mutex;
  std::set<std::thread::id> threads;
  std::vector<CallExecutor::Permit> permits;
  const auto executor = std::make_shared<CallExecutor>(std::int32_t{concurrency}, false);
  for (std::size_t job = 0; job <= concurrency; ++job) {
    executor->submit([&](CallExecutor::Permit permit) {
      const std::scoped_lock lock(mutex);
      threads.insert(std::this_thread::get_id());
      permits.push_back(std::move(permit));
    });
  }
  for (const std::size_t expected : {concurrency, std::size_t{1}}) {
    REQUIRE(eventually([&] {
      const std::scoped_lock lock(mutex);
      if (permits.size() != expected) return false;
      permits.clear();
      return true;
    }));
  }
  CHECK(threads.size() == 1);
}
