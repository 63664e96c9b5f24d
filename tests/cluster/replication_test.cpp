#include <fmt/format.h>

#include <millrace/codec/json/json_value.hpp>
#include <millrace/connectors/http/client.hpp>

#include "cluster/application.hpp"
#include "support/broker_cluster.hpp"

using Catch::Matchers::ContainsSubstring;

namespace {

// Runs window_stats on an input with three replicas.
struct ReplicatedJob {
  ReplicatedJob(const BrokerCluster& brokers, std::string name) : cluster(brokers.address()), app(std::move(name)) {
    cluster.admin.create({source, 1, 3, {{"retention.ms", "-1"}, {"min.insync.replicas", "2"}}});
  }

  [[nodiscard]] Lines command(const std::string& verb) const {
    return Lines{"window_stats", verb, "--brokers", cluster.settings.brokers, "--app-id", app} +
           Lines{"--source", source, "--sink", sink, "--state-dir", state.path(), "--create-topics"} +
           Lines{"--key-field", "k", "--time-field", "t", "--window", "tumbling:10ms", "--partitions", "1"} +
           Lines{"--max-delay", "0s", "--idle-timeout", "never", "--on-bad-record", "dead-letter"};
  }
  void put(std::int64_t time) const {
    cluster.produce(source, {{.value = fmt::format(R"({{"k":"A","t":{}}})", time)}});
  }

  // Counts two records of a window that stays open.
  void run_once(const Lines& flags) {
    put(1);
    put(2);
    Process worker(command("run") + flags);
    REQUIRE(eventually([&] { return cluster.group_offset(app, source) == 2; }));
    REQUIRE(worker.stop(SIGTERM) == 0);
    log = worker.err();
  }

  Cluster cluster;
  std::string app;
  std::string source = app + "_in";
  std::string sink = app + "_out";
  std::string changelog = app + "-" + source + "-changelog";
  millrace::detail::TemporaryDirectory state;
  std::string log;
};

void check_default_replication(const BrokerCluster& brokers) {
  ReplicatedJob job(brokers, "durable");
  job.run_once({"--topic-config", "segment.ms=600000"});
  CHECK_THAT(job.log, !ContainsSubstring("Add replicas"));
  int internal = 0;
  for (const auto& [topic, partitions] : job.cluster.admin.topics()) {
    if (!topic.starts_with(job.app)) continue;
    CAPTURE(topic);
    CHECK(job.cluster.admin.describe(topic)->replication == 3);
    auto config = job.cluster.admin.config(topic);
    CHECK(config["min.insync.replicas"] == "2");
    if (!topic.starts_with(job.app + "-") && !topic.ends_with(".dlt")) continue;
    ++internal;
    CHECK(config["segment.ms"] == "600000");
  }
  CHECK(internal >= 6);
}

void check_loss_of_only_replica(BrokerCluster& brokers) {
  ReplicatedJob job(brokers, "unreplicated");
  job.cluster.admin.create({job.changelog, 1, 1, {{"cleanup.policy", "compact"}, {"min.insync.replicas", "1"}}});
  job.run_once({});
  const auto warning = ContainsSubstring("'" + job.changelog + "' has a replication of 1, and the inputs have 3");
  CHECK_THAT(job.log, warning);
  CHECK_THAT(run(job.command("check")).out, warning);
  {
    namespace http = millrace::detail::http;
    const std::string address = loopback(free_port());
    const auto fetch = [&](const std::string& target) {
      return http::Client().send(http::Address::parse(address), {.target = target}, std::chrono::seconds(20)).body;
    };
    Process worker(job.command("run") + Lines{"--http", address});
    REQUIRE(worker.says("is running as worker"));
    CHECK_THAT(fetch("/metrics"), ContainsSubstring("millrace_missing_replicas{topic=\"" + job.changelog + "\"} 2\n"));
    CHECK_THAT(fetch("/overview"), ContainsSubstring("fewer replicas than the inputs"));
    REQUIRE(worker.stop(SIGTERM) == 0);
  }

  const int holder = brokers.partition(job.changelog).replicas.front();
  brokers.stop(holder, SIGTERM);
  brokers.wipe(holder);
  brokers.start(holder);
  // Kafka does not elect a replica that has come back empty, unless it is asked for an unclean election.
  std::ignore = brokers.tool("LeaderElectionCommand", {"--election-type", "unclean", "--all-topic-partitions"});
  brokers.await_in_sync();
  for (int start = 0; start < 2; ++start) {
    Process worker(job.command("run"));
    CHECK_THAT(error_of(worker), ContainsSubstring("has lost committed state") && ContainsSubstring("reset command"));
    CHECK_THAT(worker.err(), !ContainsSubstring("rebuilding"));
  }

  REQUIRE(eventually([&] { return run(job.command("reset") + Lines{"--yes"}).status == 0; }));
  CHECK(job.cluster.admin.describe(job.changelog)->replication == 3);
  CHECK(job.cluster.admin.config(job.changelog)["min.insync.replicas"] == "2");
  job.put(20);
  const Process worker(job.command("run"));
  REQUIRE(eventually([&] { return !job.cluster.values(job.sink).empty(); }));
  CHECK(millrace::Json::parse(job.cluster.values(job.sink).front())["value.count"].text() == "2");
}

}  // namespace

TEST_CASE("Topics are as replicated as the inputs, and a changelog that is not is reported, and can be lost safely",
          "[replication][slow]") {
  BrokerCluster brokers(3, {"default.replication.factor=1"});
  check_default_replication(brokers);
  check_loss_of_only_replica(brokers);
}
