#include <set>

#include <millrace/app/http/findings.hpp>
#include <millrace/engine/metrics/recorder.hpp>

#include "app/http/fixture.hpp"
#include "support/harness.hpp"

namespace {

// A real worker over two partitions in memory, and the findings that are derived from its report.
struct Diagnosed {
  static mr::Topology counts(mr::Duration idle_timeout, mr::IdleFollows follows) {
    mr::Topology topology;
    const auto positive = topology
                              .stream<Sample>("in", {.max_delay = 2s,
                                                     .idle_timeout = idle_timeout,
                                                     .idle_follows = follows,
                                                     .time = &Sample::time,
                                                     .custom_partitioner = "by the test"})
                              .filter([](const Sample& sample) { return sample.amount > 0; });
    count_to_topics(windows(positive, mr::tumbling(1min)));
    return topology;
  }

  explicit Diagnosed(mr::Duration idle_timeout = mr::never, mr::IdleFollows follows = mr::IdleFollows::clock)
      : harness(counts(idle_timeout, follows), 2) {
    harness.listeners = {&observer};
  }

  Diagnosed(const Diagnosed&) = delete;
  Diagnosed& operator=(const Diagnosed&) = delete;
  // The worker must go before its listener.
  ~Diagnosed() { harness.crash(Harness::Disk::kept); }

  void put(std::int32_t partition, mr::Duration from_now, std::int64_t amount = 1) {
    harness.put(partition, "key", mr::detail::millis(harness.clock.now() + from_now), amount);
  }

  std::string said(const std::function<void(mr::detail::Report&)>& change = {}) {
    harness.settle();
    mr::detail::Report report = make_report(harness.worker(), &observer);
    if (change) change(report);
    std::string text;
    for (const auto& finding :
         diagnose(harness.plan(), report, std::array<mr::detail::TaskId, 2>{{{0, 0}, {0, 1}}}, true))
      text += finding.level + ": " + finding.text + " " + finding.advice + "\n";
    return text;
  }

  Harness harness;
  mr::detail::MetricsRecorder observer{harness.plan(), harness.clock};
};

}  // namespace

TEST_CASE("The findings name the partition that holds the watermark back, and what to set") {
  Diagnosed job;
  CHECK_THAT(job.said(), ContainsSubstring("No record has come from 'in' yet"));
  job.put(0, 0s);
  job.harness.wait(20s);
  CHECK_THAT(job.said(),
             ContainsSubstring("problem: Partition 1 of 'in' holds the watermark back: it has had no record for") &&
                 ContainsSubstring("set --idle-timeout"));
  job.put(0, 0s);
  job.put(1, -10min);
  CHECK_THAT(job.said(),
             ContainsSubstring("Partition 1 of 'in'") && ContainsSubstring("dated 10m before those of partition 0"));
  job.put(1, -1s);
  job.put(0, 0s);
  CHECK_THAT(job.said(), ContainsSubstring("fine: Partition 1") &&
                             ContainsSubstring("The next window closes when it has risen by 4"));
  CHECK_THAT(job.said([](auto& report) { report.tasks[1].inputs[0].lag = 50'000; }),
             ContainsSubstring("raise --threads"));
  job.put(0, 1h);
  job.put(1, 1h);
  CHECK_THAT(job.said(), ContainsSubstring("pass --trust-future-times"));
}

TEST_CASE("The findings tell a partition that follows the clock from one that is about to") {
  Diagnosed job(1min);
  job.put(0, 0s);
  job.put(1, 0s);
  job.harness.settle();
  job.harness.wait(20s);
  CHECK_THAT(job.said(), ContainsSubstring("notice: There has been no record on any partition of 'in' for 2") &&
                             ContainsSubstring("It follows the clock once it has been quiet for 1m") &&
                             !ContainsSubstring("Partition") && !ContainsSubstring("--idle-timeout"));
  job.harness.wait(2min);
  CHECK_THAT(job.said(), ContainsSubstring("follows the clock 62s behind"));
  job.put(0, -130s);
  job.harness.wait(1s);
  CHECK_THAT(job.said(), ContainsSubstring("problem: Partition 0") && ContainsSubstring("raise --idle-timeout") &&
                             !ContainsSubstring("lower"));
  job.harness.wait(5min);
  job.put(0, -5min);
  CHECK_THAT(job.said(),
             ContainsSubstring("2 records of 'in' have come behind a watermark that idle_timeout had raised"));
}

TEST_CASE("The findings tell of late records, a filter that passes nothing, missing tasks and a silent cluster") {
  Diagnosed job;
  job.put(0, 0s, 0);
  CHECK_THAT(job.said(), ContainsSubstring("Node 1, 'filter', has taken 1 records and passed none on"));
  job.put(0, -150s);
  CHECK_THAT(job.said(),
             ContainsSubstring("--max-delay 121s (now 2s) would have kept every one") && !ContainsSubstring("Node 1"));
  CHECK_THAT(job.said([](auto& report) { report.tasks.pop_back(); }),
             ContainsSubstring("any worker that answers: in-1."));
  CHECK_THAT(job.said([](auto& report) { report.missing_replicas.emplace() = {{"frail", 2}, {"sound", 0}}; }),
             ContainsSubstring("problem: These topics have fewer replicas than the inputs: frail."));
  CHECK_THAT(job.said([](auto& report) { report.silence_ms = 60'000; }),
             ContainsSubstring("Kafka has not answered for 1m"));
}

TEST_CASE("A restore's progress is reported while it lasts") {
  Diagnosed job;
  for (int key = 0; key < 100; ++key) job.harness.put(0, std::to_string(key), 0);
  job.harness.settle();
  job.harness.crash(Harness::Disk::lost);
  job.harness.log.fetch_limit = [](const std::string&, std::int32_t) { return 10; };
  std::set<std::int64_t> left;
  for (; !job.harness.worker().running(); job.harness.worker().step()) {
    const mr::detail::Report report = make_report(job.harness.worker(), &job.observer);
    CHECK_FALSE(report.running);
    if (!report.tasks.empty() && report.tasks[0].state == "restoring") left.insert(report.tasks[0].to_restore);
  }
  CHECK(left.size() >= 10);
}

TEST_CASE("The findings say that a quiet partition follows the others, where it does") {
  Diagnosed job(1min, mr::IdleFollows::partitions);
  job.harness.settle();
  job.harness.wait(20s);
  job.put(0, 0s);
  CHECK_THAT(job.said(), ContainsSubstring("It follows the other partitions once it has been quiet for 1m"));
  job.harness.wait(2min);
  CHECK_THAT(job.said(), ContainsSubstring("time stands still") && !ContainsSubstring("clock"));
}
