// What a worker does with its disk when the changelog has lost records, has no id, or keeps no tombstones.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <millrace/engine/recovery/standby.hpp>

#include "support/harness.hpp"

using Catch::Matchers::ContainsSubstring;

namespace {

// A stopped worker that has counted two records of key A, in two commits.
struct Counted : Harness {
  static mr::Topology topology() {
    mr::Topology built;
    count_to_topics(windows(samples(built), mr::tumbling(10ms)));
    return built;
  }

  explicit Counted(bool has_topic_ids = true) : Harness(topology()) {
    log.has_topic_ids = has_topic_ids;
    put("A", 1);
    settle();
    first_end = log.high_end(changelog);
    put("A", 2);
    settle();
    shut_down();
  }

  void shut_down() { upgrade(topology()); }

  // Returns the state on disk, without the disk's position, because a refusal changes that entry.
  [[nodiscard]] mr::detail::MemoryBackends::Entries state() const {
    mr::detail::MemoryBackends::Entries entries = backends.tasks().at("in-0").written;
    entries.erase(std::string("\0position", 9));
    return entries;
  }

  void add_aborted_records() {
    const auto transaction = log.begin("other");
    for (int count = 0; count < 100; ++count) log.append(changelog.first, {.key = "key", .value = "\1"}, transaction);
    log.end(*transaction, false);
  }

  Lines finals() {
    put("Z", 100);
    settle();
    return results();
  }

  const mr::detail::MemoryLog::TopicPartition changelog{"app-in-changelog", 0};
  std::int64_t first_end = 0;
};

}  // namespace

TEST_CASE("A disk that is ahead of its changelog is kept, and every start refuses until a reset") {
  Counted job(GENERATE(true, false));
  const auto state = job.state();
  SECTION("when the changelog has lost all") { job.log.lose_from(job.changelog, 0); }
  SECTION("when it has lost its last commit") { job.log.lose_from(job.changelog, job.first_end); }
  SECTION("when it has grown again before the worker looks") {
    job.log.lose_from(job.changelog, 0);
    job.add_aborted_records();
  }
  SECTION("when it was deleted and created anew") { job.log.create(job.changelog.first, 1); }
  SECTION("when the disk is also older than the tombstones") {
    job.log.lose_from(job.changelog, 0);
    job.add_aborted_records();
    job.clock.time += 25h;
  }
  const auto refusal = ContainsSubstring("has lost committed state");
  CHECK_THROWS_WITH(job.settle(), refusal && ContainsSubstring("reset command"));

  job.crash(Harness::Disk::kept);
  job.add_aborted_records();
  job.log.group_offsets().clear();
  CHECK_THROWS_WITH(job.settle(), refusal);
  CHECK(job.state() == state);
  CHECK(job.results().empty());

  // This is what the reset command leaves. The disk stays.
  job.shut_down();
  reset_application(job.plan(), job.log);
  mr::detail::Changes changes;
  const mr::detail::InputCheckpoint start{
      .topic = "in", .partitions = 1, .topic_id = job.log.input("in").traits().id, .first_partitions = 1};
  mr::detail::Checkpoint{.inputs = {start}, .generation = mr::detail::new_generation()}.add_to(changes);
  mr::detail::ChangelogWriter().append(changes, job.log.output(job.changelog.first), 0);
  CHECK(job.finals() == Lines{"A[0,10)=2"});
  CHECK_THAT(job.logged(), ContainsSubstring("created anew"));
}

TEST_CASE("A worker goes on from its kept disk once the changelog has its records back") {
  Counted job;
  const auto records = job.log.records(job.changelog.first);
  job.log.lose_from(job.changelog, 0);
  CHECK_THROWS_WITH(job.settle(), ContainsSubstring("has lost committed state"));
  job.crash(Harness::Disk::kept);
  for (const auto& record : records) {
    while (job.log.high_end(job.changelog) < record.offset)
      job.log.append(job.changelog.first, {.watermark = mr::detail::time_before_all});
    job.log.append(job.changelog.first, record);
  }
  CHECK(job.finals() == Lines{"A[0,10)=2"});
  CHECK_THAT(job.logged(), !ContainsSubstring("rebuilding"));
}

TEST_CASE("A standby keeps a disk that is ahead of its changelog") {
  Counted job;
  const auto state = job.state();
  job.log.lose_from(job.changelog, 0);
  mr::detail::MemoryGroup group;
  mr::detail::MemoryMember member(job.log, group, job.plan(), "standby");
  const std::vector<mr::detail::TaskId> tasks{{0, 0}};
  mr::detail::Standby standby(job.plan(), tasks, {&member, job.backends, job.clock});
  const auto follow = [&] {
    for (int step = 0; step < 100; ++step, job.clock.time += 1s) standby.step();
  };
  CHECK_THROWS_WITH(follow(), ContainsSubstring("has lost committed state"));
  CHECK(job.state() == state);
}

TEST_CASE("A worker without the disk refuses a changelog that has lost commits, and advises no deleting") {
  Counted job;
  job.crash(Harness::Disk::lost);
  job.log.lose_from(job.changelog, GENERATE(true, false) ? job.first_end : 0);
  CHECK_THROWS_WITH(job.settle(),
                    ContainsSubstring("has lost") && ContainsSubstring("reset command") && !ContainsSubstring("elete"));
}

TEST_CASE("A changelog that loses records during a restore stops the worker, with no advice to skip them") {
  Counted job;
  job.crash(Harness::Disk::lost);
  job.log.fetch_limit = [&](const std::string&, std::int32_t) {
    job.log.delete_before(job.changelog, job.first_end);
    return 1;
  };
  CHECK_THROWS_WITH(job.settle(), ContainsSubstring("has lost records while it was being read"));
}

TEST_CASE("A disk from another cluster, or from before a reset, is rebuilt even if topics have no ids") {
  Counted job(GENERATE(true, false));
  reset_application(job.plan(), job.log);
  SECTION("when the changelog is empty") { CHECK(job.finals() == Lines{"A[0,10)=2"}); }
  SECTION("when another worker has since written more than the disk holds") {
    mr::detail::MemoryBackends::Entries old = job.backends.tasks().at("in-0").written;
    job.crash(Harness::Disk::lost);
    for (const char* key : {"A", "B", "B", "B"}) {
      job.put(key, 3);
      job.settle();
    }
    job.crash(Harness::Disk::lost);
    mr::detail::Changes changes;
    for (const auto& [key, value] : old) changes.add(key, value);
    job.backends.open("in-0")->write(changes);
    if (GENERATE(true, false)) job.log.compact(job.changelog.first);
    CHECK(job.finals() == Lines{"A[0,10)=3", "B[0,10)=3"});
  }
  CHECK_THAT(job.logged(), ContainsSubstring("created anew"));
}

TEST_CASE("An ordinary restart keeps the disk, with no topic ids and with any life of tombstones") {
  Counted job(GENERATE(true, false));
  job.log.tombstone_life = GENERATE(as<mr::Duration>(), 0ms, 1ms, 24h, mr::never);
  job.clock.time += 1000h;
  job.log.compact(job.changelog.first);
  CHECK(job.finals() == Lines{"A[0,10)=2"});
  CHECK_THAT(job.logged(), !ContainsSubstring("rebuilding") && !ContainsSubstring("restored"));
}

TEST_CASE("A restore is right even if tombstones are compacted away while it reads") {
  Counted job;
  job.log.tombstone_life = 0ms;
  job.put("B", 11);
  job.settle();
  REQUIRE(job.results() == Lines{"A[0,10)=2"});
  job.crash(Harness::Disk::lost);

  // The first read gets the window of A, whose tombstone comes later.
  const bool compacts = GENERATE(true, false);
  int reads = 0;
  job.log.fetch_limit = [&](const std::string& topic, std::int32_t) -> std::size_t {
    if (topic != job.changelog.first) return 100;
    ++reads;
    for (int pass = 0; pass < 2; ++pass) {
      job.clock.time += 1ms;
      if (compacts && reads == 2) job.log.compact(topic);
    }
    return reads == 1 ? job.first_end - 1 : 1;
  };
  job.settle();
  for (const auto& [key, value] : job.state()) {
    std::optional<std::string> last;
    for (const auto& record : job.log.records(job.changelog.first)) last = record.key == key ? record.value : last;
    CHECK(last == '\1' + value);
  }
  CHECK(job.finals() == Lines{"A[0,10)=2", "B[10,20)=1"});
  CHECK((job.logged().find("was compacted during a restore") != std::string::npos) == compacts);
}
