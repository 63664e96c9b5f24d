// Watermarks that move without records: those of quiet partitions, and those that cross a repartition.
#include <list>
#include <set>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include <millrace/engine/io/task_count.hpp>
#include <millrace/engine/recovery/checkpoint.hpp>
#include <millrace/engine/shuffle/frame.hpp>

#include "support/harness.hpp"

namespace {

using namespace mr::detail;

Samples quiet_source(mr::Topology& topology, const std::string& topic, mr::IdleFollows follows) {
  return topology.stream<Sample>(topic, {.max_delay = 0ms,
                                         .idle_timeout = 5s,
                                         .idle_follows = follows,
                                         .time = &Sample::time,
                                         .custom_partitioner = "by the test"});
}

mr::Topology rekeyed_counts(mr::IdleFollows follows, mr::Duration window = 10ms) {
  mr::Topology topology;
  count_to_topics(windows(quiet_source(topology, "in", follows), mr::tumbling(window), true));
  return topology;
}

// Two workers on the log of a harness. The second has the tasks of partition 1.
struct TwoWorkers {
  struct MemberIdentity {
    MemberIdentity(TwoWorkers& pair, const std::string& name)
        : member(pair.harness.log, pair.group, pair.harness.plan(), name),
          environment(pair.harness.plan(), member, &member, pair.harness.backends, pair.harness.clock, pair.rules,
                      pair.harness.settings),
          worker(environment) {}

    MemoryMember member;
    Environment environment;
    Worker worker;
  };

  TwoWorkers(const mr::Topology& topology, std::int32_t partitions) : harness(topology, partitions) {
    harness.settings.eager_watermark_partitions = 0;
    harness.settings.lazy_watermark_interval = mr::never;
    for (const TaskId task : all_tasks(harness.plan(), harness.log))
      group.prefer_owner(task, task.partition == 1 ? "b" : "a");
    for (const char* name : {"a", "b"}) seats.emplace_back(*this, name);
    run_for(1s);
  }

  void run_for(mr::Duration time) {
    for (; time > 0ms; time -= 100ms) {
      harness.clock.time += 100ms;
      for (MemberIdentity& each : seats) {
        while (each.worker.step() != Worker::Status::idle) {
        }
      }
    }
  }

  Harness harness;
  MemoryGroup group;
  mr::TextRules rules{{.time_format = "epoch-millis"}};
  std::list<MemberIdentity> seats;
};

std::int64_t internal_offsets(Harness& harness) {
  std::int64_t sum = 0;
  for (const std::string& topic : harness.log.topics()) {
    const std::int32_t partitions = topic.starts_with("app-") ? harness.log.input(topic).traits().partitions : 0;
    for (std::int32_t partition = 0; partition < partitions; ++partition)
      sum += harness.log.high_end({topic, partition});
  }
  return sum;
}

std::size_t stored_entries(const Harness& harness) {
  std::set<std::string> entries;
  for (const Subtopology& subtopology : harness.plan().subtopologies()) {
    for (const auto& record : harness.log.records(subtopology.changelog)) {
      const std::string entry = subtopology.name + std::to_string(record.partition) + record.key.value_or("");
      record.value ? void(entries.insert(entry)) : void(entries.erase(entry));
    }
  }
  return entries.size();
}

// Each of these jobs has state behind a repartition that only a watermark can emit or free.
mr::Topology job_that_waits(const std::string& kind) {
  mr::Topology topology;
  const Samples in = quiet_source(topology, "in", mr::IdleFollows::clock);
  const auto rekeyed = in.rekey([](const Sample& sample) { return sample.key + "!"; });
  const auto amount = [](const Sample& sample) { return sample.amount; };
  if (kind == "lateness and retention") {
    rekeyed.group_by_key().window(mr::hopping(40s, 20s).allowed_lateness(20s)).count("n").retain(60s).to("out");
  } else if (kind == "on time") {
    rekeyed.group_by_key().window(mr::tumbling(20s).allowed_lateness(40s)).emit_on_time().count("n").to("out");
  } else if (kind == "sessions") {
    rekeyed.group_by_key().window(mr::session(20s).allowed_lateness(20s)).emit_on_time().count("n").to("out");
  } else if (kind == "sliding") {
    rekeyed.group_by_key().window(mr::sliding(20s)).count("n").to("out");
  } else if (kind == "time order, and a second repartition") {
    count_to_topics(windows(rekeyed.in_time_order("order"), mr::tumbling(40s), true));
  } else if (kind == "windows after a join that holds the watermark back") {
    const auto keep = [](const Sample& sample, const std::optional<Sample>& /*other*/) { return sample; };
    const Samples other = quiet_source(topology, "other", mr::IdleFollows::clock);
    count_to_topics(windows(rekeyed.left_join("pairs", other, mr::within(60s), keep), mr::tumbling(40s), true));
  } else if (kind == "duplicates") {
    rekeyed.deduplicate("seen", 40s, amount).to("out");
  } else if (kind == "versions") {
    rekeyed.group_by_key().count("n").retain(40s).to("out");
  } else if (kind == "two streams") {
    const auto alone = [](const Sample&, const std::optional<Sample>& other) { return !other; };
    rekeyed.left_join("pairs", quiet_source(topology, "other", mr::IdleFollows::clock), mr::within(40s), alone)
        .to("out");
  } else {
    const auto rows = topology.table<std::int64_t>("rows", {.max_delay = 40s});
    rekeyed.left_join("rows", rows, [](const Sample&, std::optional<std::int64_t> row) { return !row; }).to("out");
  }
  return topology;
}

}  // namespace

TEST_CASE("A quiet partition follows those of another worker, and time stands still once all are quiet") {
  TwoWorkers workers(rekeyed_counts(mr::IdleFollows::partitions), 2);
  Harness& harness = workers.harness;
  harness.put(0, "A", 1);
  harness.put(0, "A", 15);
  workers.run_for(4s);
  CHECK(harness.results().empty());
  workers.run_for(3s);
  CHECK(harness.results() == Lines{"all[0,10)=1"});
  workers.run_for(1min);
  CHECK(harness.results() == Lines{"all[0,10)=1"});

  // The producers come back, and their backlogs reach the partitions seconds apart.
  for (const int time : {16, 25, 35, 45}) harness.put(0, "A", time);
  workers.run_for(4s);
  for (const int time : {17, 26, 36, 46}) harness.put(1, "B", time);
  workers.run_for(1s);
  CHECK(harness.late().empty());
  CHECK(harness.results() == Lines{"all[0,10)=1", "all[10,20)=3", "all[20,30)=2", "all[30,40)=2"});
}

TEST_CASE("A quiet partition follows the slowest of those that still get records") {
  TwoWorkers workers(rekeyed_counts(mr::IdleFollows::partitions), 3);
  Harness& harness = workers.harness;
  for (int second = 0; second < 15; ++second) {
    harness.put(0, "fast", 1000 + second);
    harness.put(2, "slow", second);
    workers.run_for(1s);
  }
  CHECK(harness.results() == Lines{"all[0,10)=10"});
  harness.put(1, "in time", 14);
  harness.put(1, "late", 9);
  workers.run_for(1s);
  CHECK(harness.late() == Lines{"late@9"});
}

TEST_CASE("A partition whose worker has died is not taken to be quiet") {
  TwoWorkers workers(rekeyed_counts(mr::IdleFollows::partitions), 3);
  Harness& harness = workers.harness;
  for (int second = 0; second < 20; ++second) {
    harness.put(0, "fast", 1000 + second);
    harness.put(1, "slow", second);
    workers.run_for(1s);
    if (second == 2) workers.seats.pop_back();
  }
  harness.put(2, "in time", 3);
  workers.run_for(1s);
  CHECK(workers.seats.front().worker.counters().read == 21);
  CHECK(harness.late().empty());
}

TEST_CASE("A stream that is quiet follows the stream that it is merged with, and that one follows no table") {
  mr::Topology topology;
  const Samples in = quiet_source(topology, "in", mr::IdleFollows::partitions);
  const auto rows = topology.table<std::int64_t>("rows", {.max_delay = 0ms});
  const auto keep = [](const Sample& sample, std::optional<std::int64_t> /*row*/) { return sample; };
  const Samples merged = in.merge(quiet_source(topology, "rare", mr::IdleFollows::partitions));
  count_to_topics(windows(merged.left_join("rows", rows, keep), mr::tumbling(10ms)));
  Harness harness(topology);
  harness.put("A", 1);
  harness.put("A", 15);
  harness.log.append("rows", {.key = "A", .value = "1", .timestamp = harness.clock.now()});
  for (int round = 0; round < 3; ++round) harness.wait(10s);
  CHECK(harness.results() == Lines{"A[0,10)=1"});
}

TEST_CASE("A backfill closes the windows that quiet partitions have followed the others past") {
  Harness harness(rekeyed_counts(mr::IdleFollows::partitions), 2);
  for (const int time : {1, 15, 25}) harness.put(0, "A", time);
  harness.settings.input_as_of = harness.clock.time += 1h;
  harness.replay();
  CHECK(harness.results() == Lines{"all[0,10)=1", "all[10,20)=1"});
}

TEST_CASE("Watermarks that move only on demand bring out and free all that the others do, and as soon") {
  const std::string kind = GENERATE(
      "lateness and retention", "on time", "sessions", "sliding", "time order, and a second repartition",
      "windows after a join that holds the watermark back", "duplicates", "versions", "two streams", "a table");
  CAPTURE(kind);
  const auto history = [&](std::int32_t eager_partitions) {
    Harness harness(job_that_waits(kind), 3);
    harness.settings.eager_watermark_partitions = eager_partitions;
    harness.settings.lazy_watermark_interval = mr::never;
    const mr::Time start = harness.clock.time;
    harness.put(0, "A", millis(start));
    harness.put(1, "A", millis(start - 1s), 2);
    // Every deadline is near a multiple of 20 s, and the test samples the output between those times.
    std::vector<std::pair<std::size_t, std::size_t>> seen;
    for (mr::Duration time = 0s; time < 200s; time += 1s) {
      harness.clock.time = start + time;
      harness.settle();
      if (time % 20s == 0s) seen.emplace_back(harness.values().size(), stored_entries(harness));
    }
    return seen;
  };
  const auto expected = history(3);
  CHECK(expected.back() != expected.front());
  CHECK(history(0) == expected);
}

TEST_CASE("An idle job with many partitions writes only when a window closes, and once a minute") {
  constexpr int partitions = 32;
  Harness harness(rekeyed_counts(mr::IdleFollows::clock, 20s), partitions);
  const mr::Time start = harness.clock.time;
  const auto written_until = [&](mr::Duration time) {
    const std::int64_t before = internal_offsets(harness);
    while (harness.clock.time < start + time) harness.wait(500ms);
    return internal_offsets(harness) - before;
  };
  harness.put(0, "A", millis(start));
  written_until(10s);
  CHECK(written_until(22s) == 0);
  CHECK(written_until(30s) > 0);
  CHECK(harness.values().size() == 1);
  written_until(48s);  // The store finds that its next window is empty only when that falls due.
  CHECK(written_until(58s) == 0);
  // Each partition gets a few checkpoints, a frame and their markers. A frame from each task would make it 32 squared.
  const std::int64_t round = written_until(115s);
  CHECK(round > partitions);
  CHECK(round < std::int64_t{20} * partitions);
}

TEST_CASE("A checkpoint stores a watermark once for all the tasks that share it") {
  Checkpoint checkpoint{{{.topic = "in"}}};
  for (int task = 0; task < 512; ++task) checkpoint.inputs[0].watermarks.push_back(1'700'000'000'000 + task % 3);
  Changes changes;
  checkpoint.add_to(changes);
  CHECK(changes.bytes() < 500);
  changes.for_each([&](std::string_view key, std::optional<std::string_view> value) {
    CHECK(Checkpoint::from_entry(key, value.value()).value().inputs.at(0).watermarks ==
          checkpoint.inputs[0].watermarks);
  });
}

TEST_CASE("A frame names the tasks that it speaks for, in each version") {
  std::string frame;
  FrameHeader{.tasks = {0, 7, 8, 511}, .watermark = time_at(5), .whole_from = time_at(-2)}.append_to(frame);
  const FrameHeader many = FrameReader(frame).header();
  CHECK(many.tasks == std::vector{0, 7, 8, 511});
  CHECK(many.watermark == time_at(5));
  CHECK(many.whole_from == time_at(-2));

  const FrameHeader first = FrameReader("\x01\x09\x0a").header();
  CHECK(first.tasks == std::vector{9});
  CHECK(first.watermark == time_at(5));
  CHECK(first.whole_from == time_before_all);
  CHECK(FrameReader("\x02\x09\x0a\x03").header().whole_from == time_at(-2));
}
