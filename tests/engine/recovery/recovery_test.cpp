#include <algorithm>
#include <map>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <millrace/engine/io/partitioner.hpp>

#include "support/harness.hpp"

using Catch::Matchers::ContainsSubstring;
using Moment = mr::detail::MemoryLog::Moment;

// Three versions of an accumulator.
struct Whole {
  void add(const Sample& sample) { total += sample.amount; }
  std::int64_t total = 0;
};
struct Other {
  void add(const Sample& /*sample*/) { seen = true; }
  bool seen = false;
};
struct Fraction {
  void add(const Sample& /*sample*/) { total += 0.5; }
  double total = 0;
};
BOOST_HANA_ADAPT_STRUCT(Whole, total);
BOOST_HANA_ADAPT_STRUCT(Other, seen);
BOOST_HANA_ADAPT_STRUCT(Fraction, total);

namespace {

const std::string changelog = "app-in-changelog";

mr::Topology counts(const mr::Window& window = mr::tumbling(10ms), bool rekey = false) {
  mr::Topology topology;
  count_to_topics(windows(samples(topology), window, rekey));
  return topology;
}

// How many entries of one part of the store `counts` compaction would leave in the changelog.
std::size_t logged_entries(const Harness& harness, char part) {
  std::map<std::string, bool> live;
  for (const auto& record : harness.log.records(changelog)) {
    if (record.key->starts_with(std::string("counts") + '\0' + part)) live[*record.key] = record.value.has_value();
  }
  return std::ranges::count_if(live, [](const auto& entry) { return entry.second; });
}

}  // namespace

TEST_CASE("Keys go to the partitions that Kafka's Java producer chooses") {
  CHECK(mr::detail::partition_for("21", 12) == 0);
  CHECK(mr::detail::partition_for("foobar", 12) == 6);
  CHECK(mr::detail::partition_for("abc", 12) == 3);
}

TEST_CASE("A window that opens and closes between two commits is never stored, and no record reads the disk") {
  Harness harness(counts());
  harness.settle();
  const std::size_t reads = harness.backends.reads();
  for (int time = 0; time < 100; ++time) harness.put("A", time);
  harness.settle();
  CHECK(harness.results().size() == 9);
  CHECK(std::ranges::count_if(harness.log.records(changelog), [](const auto& record) { return !record.value; }) == 0);
  CHECK(logged_entries(harness, 'w') == 1);
  CHECK(harness.backends.reads() == reads);
}

TEST_CASE("Every logged window gets its tombstone, and retained results go when their retention is over") {
  mr::Topology topology;
  windows(samples(topology), mr::tumbling(10ms)).count("counts").retain(25ms).to("out");
  Harness harness(topology);
  for (int time = 0; time <= 100; time += 10) {
    harness.put("A", time);
    harness.settle();
    if (time == 50) harness.crash(Harness::Disk::lost);
  }
  CHECK(logged_entries(harness, 'w') == 1);
  CHECK(logged_entries(harness, 'r') == 3);  // They end at 80, 90 and 100.
}

TEST_CASE("The disk hears of a commit only once it has succeeded") {
  Harness harness(counts());
  harness.put("A", 1);
  int commits = 0;
  harness.log.on_moment = [&](Moment moment) {
    if (moment == Moment::after_commit && commits++ == 0) CHECK(harness.backends.tasks().at("in-0").written.empty());
  };
  harness.settle();
  CHECK(commits == 1);
  CHECK(!harness.backends.tasks().at("in-0").written.empty());
}

TEST_CASE("A worker that has nothing to do commits only once an hour") {
  Harness harness(counts(mr::tumbling(10ms), true), 2);
  harness.put("A", 1);
  harness.settle();
  int commits = 0;
  harness.log.on_moment = [&](Moment moment) { commits += moment == Moment::after_commit ? 1 : 0; };
  harness.wait(50min);
  CHECK(commits == 0);
  harness.wait(10min);
  CHECK(commits == 1);
}

TEST_CASE("A restart reads only the changelog's tail if the disk is kept") {
  Harness harness(counts());
  for (int key = 0; key < 50; ++key) harness.put(std::to_string(key), 1);
  harness.settle();
  harness.clock.time += 1min;
  harness.put("A", 2);
  harness.settle();
  harness.put("B", 3);
  harness.settle();
  harness.crash(Harness::Disk::kept);
  harness.put("Z", 10);
  harness.settle();
  CHECK_THAT(harness.logged(), ContainsSubstring("restored 2 records"));
  CHECK(harness.results().size() == 52);
}

TEST_CASE("The tail that a crash leaves of a busy changelog is only seconds long") {
  Harness harness(counts());
  for (int key = 0; key < 5000; ++key) harness.put(std::to_string(key), 1);
  harness.settle();
  harness.clock.time += 2s;
  harness.put("A", 2);
  harness.settle();
  harness.put("B", 3);
  harness.settle();
  harness.crash(Harness::Disk::kept);
  harness.settle();
  CHECK_THAT(harness.logged(), ContainsSubstring("restored 2 records"));
}

TEST_CASE("A worker that starts far behind commits at once, and then ever less often") {
  Harness harness(counts());
  harness.settings.batch_records = 1;
  for (int record = 0; record < 6000; ++record) harness.put("A", 1);
  const mr::Time began = harness.clock.time;
  std::vector<mr::Duration> commits;
  harness.log.on_moment = [&](Moment moment) {
    if (moment == Moment::after_commit) commits.push_back(harness.clock.time - began);
  };
  for (; harness.clock.time < began + 3s; harness.clock.time += 1ms) harness.worker().step();
  REQUIRE(commits.size() >= 2);
  CHECK(commits.front() == 100ms);
  CHECK(commits.back() - commits[commits.size() - 2] == 1s);
}

TEST_CASE("Local state that the changelog cannot bring up to date is rebuilt") {
  Harness harness(counts());
  harness.put("A", 1);
  harness.settle();
  harness.upgrade(counts());
  SECTION("when it is older than the tombstones") {
    harness.settle();
    harness.clock.time += 1min;
    harness.put("A", 2);
    harness.settle();
    harness.put("A", 3);
    harness.settle();
    harness.crash(Harness::Disk::kept);
    harness.clock.time += 25h;
    harness.put("A", 10);
    harness.settle();
    CHECK_THAT(harness.logged(), ContainsSubstring("delete.retention.ms"));
    CHECK(harness.results() == Lines{"A[0,10)=3"});
  }
  SECTION("when the topic was created anew") {
    harness.log.create(changelog, 1);
    harness.log.group_offsets().clear();
    harness.put("A", 10);
    harness.settle();
    CHECK_THAT(harness.logged(), ContainsSubstring("created anew"));
    CHECK(harness.results() == Lines{"A[0,10)=1"});
  }
}

TEST_CASE("The checkpoint decides where a task resumes") {
  Harness harness(counts());
  harness.put("A", 1);
  harness.put("A", 2);
  harness.settle();
  harness.crash(Harness::Disk::lost);
  harness.put("A", 10);
  SECTION("also when the group's offsets have expired") {
    harness.log.group_offsets().clear();
    harness.settle();
    CHECK(harness.results() == Lines{"A[0,10)=2"});
  }
  SECTION("and offsets moved by hand are refused") {
    harness.log.group_offsets()[{"in", 0}] = 0;
    CHECK_THROWS_WITH(harness.settle(), ContainsSubstring("is at offset 0") && ContainsSubstring("stands at offset 2"));
  }
  SECTION("and offsets without a checkpoint are refused") {
    harness.log.create(changelog, 1);
    CHECK_THROWS_WITH(harness.settle(), ContainsSubstring("the changelog has no state"));
  }
}

TEST_CASE("A change that state cannot follow is refused, and any other keeps it") {
  Harness harness(counts());
  harness.put("A", 1);
  harness.put("A", 12);
  harness.settle();
  SECTION("another window") {
    harness.upgrade(counts(mr::tumbling(20ms)));
    CHECK_THROWS_WITH(harness.settle(), ContainsSubstring("store 'counts' holds") &&
                                            ContainsSubstring("tumbling 10ms") && ContainsSubstring("tumbling 20ms"));
  }
  SECTION("a new repartition") {
    harness.upgrade(counts(mr::tumbling(10ms), true));
    CHECK_THROWS_WITH(harness.settle(), ContainsSubstring("is now fed by 'counts-repartition'"));
  }
  SECTION("more partitions") {
    harness.upgrade(counts());
    harness.log.add_partitions("in", 1);
    harness.log.add_partitions(changelog, 1);
    CHECK_THROWS_WITH(harness.settle(), ContainsSubstring("had 1 partitions"));
  }
  SECTION("another type") {
    mr::Topology next;
    windows(samples(next), mr::tumbling(10ms)).mean("counts", &Sample::amount).to("out");
    harness.upgrade(next);
    CHECK_THROWS_WITH(harness.settle(), ContainsSubstring("holds count of i64") && ContainsSubstring("mean of f64"));
  }
  SECTION("the return of a store, as after a roll back and forward") {
    mr::Topology without;
    samples(without).filter([](const Sample&) { return false; }).to("out");
    harness.upgrade(without);
    harness.put("A", 13);
    harness.settle();
    harness.upgrade(counts());
    harness.put("A", 14);
    harness.put("A", 20);
    harness.settle();
    CHECK(harness.results() == Lines{"A[0,10)=1"});
    CHECK_THAT(harness.logged(), ContainsSubstring("withheld partial window 1: store 'counts'"));
  }
  SECTION("an input that was created anew") {
    harness.upgrade(counts());
    harness.log.create("in", 1);
    CHECK_THROWS_WITH(harness.settle(), ContainsSubstring("topic 'in' has been deleted and created anew"));
  }
  SECTION("a newer format") {
    harness.crash(Harness::Disk::kept);
    harness.log.append(changelog, {.key = "whatever", .value = "\3x"});
    CHECK_THROWS_WITH(harness.settle(), ContainsSubstring("is in format 3"));
  }
  SECTION("a filter and a longer lateness, which reopens no window") {
    mr::Topology next;
    count_to_topics(
        windows(samples(next).filter([](const Sample&) { return true; }), mr::tumbling(10ms).allowed_lateness(50ms)));
    harness.upgrade(next);
    harness.put("A", 2);
    harness.put("A", 13);
    harness.put("A", 100);
    harness.settle();
    CHECK(harness.results() == Lines{"A[0,10)=1", "A[10,20)=2"});
    CHECK(harness.worker().counters().late == 1);
  }
}

TEST_CASE("An accumulator's member cannot change its kind, even after a version without it") {
  const auto with = [](auto add_store) {
    mr::Topology topology;
    add_store(windows(samples(topology), mr::tumbling(10ms))).to("out");
    return topology;
  };
  const auto mean_of = [&](auto one) {
    return with([&](const SampleWindows& all) { return all.mean("store", [one](const Sample&) { return one; }); });
  };
  const auto holding = [&]<class A>(A /*accumulator*/) {
    return with([](const SampleWindows& all) { return all.aggregate<A>("store"); });
  };
  const auto refusal = [](std::initializer_list<mr::Topology> versions) {
    Harness harness(*versions.begin());
    try {
      for (const mr::Topology& version : versions) {
        harness.upgrade(version);
        harness.put("A", 1);
        harness.settle();
      }
    } catch (const mr::Error& error) {
      return std::string(error.what());
    }
    return std::string();
  };
  CHECK_THAT(refusal({mean_of(1), mean_of(1.5)}), ContainsSubstring("accumulator.sum.total as"));
  CHECK_THAT(refusal({mean_of(1), mean_of(mr::Number(1.5))}), ContainsSubstring("accumulator.sum.total as"));
  CHECK(refusal({holding(Whole()), holding(Other()), holding(Whole())}).empty());
  CHECK_THAT(refusal({holding(Whole()), holding(Other()), holding(Fraction())}),
             ContainsSubstring("accumulator.total as"));
}

TEST_CASE("Slow callbacks on results are committed a few at a time") {
  Harness* clocked = nullptr;
  mr::Topology topology;
  const auto slow = [&](const auto&) { return clocked->clock.time += 60ms, true; };
  windows(samples(topology), mr::tumbling(10ms)).count("counts").to_stream().filter(slow).to("out");
  Harness harness(topology);
  clocked = &harness;
  for (int key = 0; key < 300; ++key) harness.put(std::to_string(key), 1);
  harness.settle();
  harness.put("Z", 10);
  mr::Duration longest{};
  for (int step = 0; step < 1000; ++step) {
    const mr::Time began = harness.clock.time;
    harness.worker().step();
    longest = std::max(longest, harness.clock.time - began);
  }
  harness.settle();
  CHECK(harness.values().size() == 300);
  CHECK(longest < 300ms);
}

TEST_CASE("A backlog of frames does not keep a worker from its sources") {
  Harness harness(counts(mr::tumbling(10ms), true));
  bool stalled = true;
  harness.log.fetch_limit = [&](const std::string& topic, std::int32_t) { return stalled && topic != "in" ? 0 : 1; };
  for (int time = 0; time < 100; ++time) {
    harness.put("A", time);
    harness.settle();
  }
  stalled = false;
  harness.put("A", 100);
  for (int step = 0; step < 50; ++step) harness.worker().step();
  harness.worker().commit();
  CHECK(harness.log.group_offsets().at({"in", 0}) == 101);
  CHECK(harness.results().size() < 9);
}

TEST_CASE("A bad record stops the run, with all before it committed and nothing after") {
  Harness harness(counts());
  harness.put("A", 1);
  harness.put("A", 11);
  harness.put_raw("A", R"({"key":"A","time":"noon","amount":1})");
  harness.put("A", 21);
  CHECK_THROWS_WITH(harness.settle(),
                    ContainsSubstring("topic in, partition 0, offset 2") && ContainsSubstring("'time'"));
  CHECK(harness.results() == Lines{"A[0,10)=1"});
  CHECK(harness.log.group_offsets().at({"in", 0}) == 2);

  harness.crash(Harness::Disk::kept);
  harness.on_bad_record(mr::OnBadRecord::skip);
  harness.settle();
  CHECK(harness.results() == Lines{"A[0,10)=1", "A[10,20)=1"});
}

TEST_CASE("An exception from the program's own code names the record and commits nothing of it") {
  mr::Topology topology;
  const Samples stream = samples(topology);
  stream.to("out");
  stream.filter([](const Sample& sample) { return sample.key == "A" ? true : throw std::runtime_error("no B"); })
      .to("more");
  Harness harness(topology);
  harness.put("A", 1);
  harness.settle();
  harness.put("B", 2);
  CHECK_THROWS_WITH(harness.settle(), ContainsSubstring("offset 1") && ContainsSubstring("no B"));
  harness.crash(Harness::Disk::kept);
  CHECK(harness.values().size() == 1);
}

TEST_CASE("Transactions that keep failing stop the run") {
  Harness harness(counts());
  harness.put("A", 1);
  harness.log.on_moment = [](Moment) { throw mr::detail::TransactionLost("the broker says no"); };
  const auto keep_going = [&] {
    for (int step = 0; step < 1000; ++step, harness.clock.time += 400ms) harness.worker().step();
  };
  CHECK_THROWS_WITH(keep_going(), ContainsSubstring("in a row") && ContainsSubstring("the broker says no"));
}

TEST_CASE("A large window closes in steps, each of which can be committed") {
  Harness harness(counts());
  harness.settings.firing_effort = 10;
  for (int key = 0; key < 100; ++key) harness.put(std::to_string(key), 1);
  harness.settle();
  harness.put("Z", 10);
  std::size_t out = 0;
  for (int step = 0; step < 100 && out < 100; ++step) {
    harness.worker().step();
    harness.worker().commit();
    CHECK(harness.results().size() - out <= 10);
    out = harness.results().size();
    if (out == 50 && harness.worker().running() && step < 6) harness.crash(Harness::Disk::lost);
  }
  CHECK(out == 100);
}

TEST_CASE("Records are combined before a repartition") {
  Harness harness(counts(mr::hopping(1000ms, 500ms), true));
  for (int time = 0; time < 1000; ++time) harness.put("A", time);
  std::size_t bytes = 0;
  harness.log.fetch_limit = [](const std::string& topic, std::int32_t) {
    return topic.ends_with("repartition") ? 0 : 1000;
  };
  harness.settle();
  for (const std::string& frame : harness.values("app-counts-repartition")) bytes += frame.size();
  CHECK(bytes > 0);
  CHECK(bytes < 100);
}

TEST_CASE("A repartition cannot be removed, or fed from another source") {
  Harness harness(counts(mr::tumbling(10ms), true));
  harness.put("A", 1);
  harness.settle();
  SECTION("removed") {
    harness.upgrade(counts());
    CHECK_THROWS_WITH(harness.settle(), ContainsSubstring("has its state under 'counts-repartition'"));
  }
  SECTION("fed from another source") {
    mr::Topology next;
    count_to_topics(
        windows(next.stream<Sample>("other", {.max_delay = 0ms, .idle_timeout = mr::never}), mr::tumbling(10ms), true));
    harness.upgrade(next);
    CHECK_THROWS_WITH(harness.settle(), ContainsSubstring("is now fed by 'other'"));
  }
}

TEST_CASE("An aggregate cannot lose its merge, which its stored panes need") {
  const auto topology = [](auto... merge) {
    mr::Topology built;
    windows(samples(built), mr::hopping(10ms, 5ms))
        .aggregate(
            "counts", 0, [](int& count, const Sample&) { ++count; }, merge...)
        .to("out");
    return built;
  };
  Harness harness(topology([](int& count, int more) { count += more; }));
  harness.settle();
  harness.upgrade(topology());
  CHECK_THROWS_WITH(harness.settle(), ContainsSubstring("now asks for aggregate of i32 in order"));
}

TEST_CASE("A longer lateness reopens no session") {
  Harness harness(counts(mr::session(10ms)));
  harness.put("A", 0);
  harness.put("B", 20);
  harness.settle();
  harness.upgrade(counts(mr::session(10ms).allowed_lateness(100ms)));
  for (const int time : {10, 11, 500}) harness.put("A", time);
  harness.settle();
  CHECK(harness.results() == Lines{"A[0,0)=1", "A[11,11)=1", "B[20,20)=1"});
  CHECK(harness.worker().counters().late == 1);
}
