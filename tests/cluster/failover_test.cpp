#include <algorithm>

#include <fmt/format.h>

#include "cluster/application.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace std::chrono_literals;

namespace {

// Waits until all replicas are in sync, and then gives each partition back to its preferred leader.
void restore_leaders(BrokerCluster& brokers) {
  brokers.await_in_sync();
  brokers.elect_preferred_leaders();
}

// The cases share one cluster. Each case starts with all replicas in sync and with leaders on every broker.
BrokerCluster& failover_cluster() {
  static BrokerCluster brokers;
  restore_leaders(brokers);
  return brokers;
}

Lines lines_holding(const std::string& log, const std::string& text) {
  Lines lines = split_lines(log);
  std::erase_if(lines, [&](const std::string& line) { return line.find(text) == std::string::npos; });
  return lines;
}

// A worker with default flags and a state directory of its own.
struct DefaultWorker {
  explicit DefaultWorker(const Lines& command) : process(command + Lines{"--state-dir", state.path()}) {}

  millrace::detail::TemporaryDirectory state;
  Process process;
};

// Checks what a worker's log says about one broker's failure and return.
struct BrokerNews {
  BrokerNews(const BrokerCluster& brokers, int broker)
      : gone(fmt::format("broker {} ({}) does not answer: ", broker, brokers.address(broker))),
        back(fmt::format("broker {} ({}) answers again", broker, brokers.address(broker))) {}

  void check_gone(const Process& worker) const {
    CHECK(worker.says(gone));
    const std::string log = worker.err();
    INFO(end_of(log));
    const Lines lines = lines_holding(log, gone);
    CHECK(lines.size() == 1);
    for (const std::string& line : lines) CHECK_THAT(line, ContainsSubstring(" warning "));
    CHECK(lines_holding(log, back).empty());
  }

  void check_back(const Process& worker) const {
    CHECK(worker.says(back));
    const std::string log = worker.err();
    INFO(end_of(log));
    CHECK(lines_holding(log, gone).size() == 1);
    CHECK(lines_holding(log, back).size() == 1);
  }

  std::string gone;
  std::string back;
};

}  // namespace

TEST_CASE("While a killed broker stays down, workers go on and a new one opens its tasks", "[failover][slow]") {
  BrokerCluster& brokers = failover_cluster();
  Application application(brokers);
  DefaultWorker first(application.command("run"));
  DefaultWorker second(application.command("run"));
  REQUIRE(first.process.says("is running as worker"));
  REQUIRE(second.process.says("is running as worker"));
  application.require_progress(first.process);

  const int killed = brokers.group_coordinator(application.app_id);
  const BrokerNews news(brokers, killed);
  brokers.stop(killed, SIGKILL);
  application.require_progress(first.process);
  news.check_gone(first.process);
  news.check_gone(second.process);

  // While the others are stopped, results can only come from tasks that the new worker has opened.
  DefaultWorker third(application.command("run"));
  CHECK(third.process.says("is running as worker"));
  CHECK(second.process.stop(SIGTERM) == 0);
  application.require_progress(third.process);
  first.process.signal(SIGSTOP);
  application.require_progress(third.process);
  first.process.signal(SIGCONT);

  brokers.start(killed);
  restore_leaders(brokers);
  application.require_progress(first.process);
  news.check_back(first.process);
  CHECK(first.process.stop(SIGTERM) == 0);
  application.require_exact_results(third.process);
}

TEST_CASE("While a broker is frozen, results go on and the log blames the broker", "[failover][slow]") {
  BrokerCluster& brokers = failover_cluster();
  Application application(brokers);
  DefaultWorker worker(application.command("run"));
  application.require_progress(worker.process);

  const int frozen = brokers.partition(application.topic("payments")).leader;
  const BrokerNews news(brokers, frozen);
  const std::size_t logged_before = worker.process.err().size();
  brokers.signal(frozen, SIGSTOP);
  application.require_progress(worker.process);
  news.check_gone(worker.process);

  brokers.signal(frozen, SIGCONT);
  restore_leaders(brokers);
  application.require_progress(worker.process);
  news.check_back(worker.process);
  CHECK_THAT(worker.process.err().substr(logged_before), !ContainsSubstring("--idle-timeout"));
  application.require_exact_results(worker.process);
}

TEST_CASE("A rolling restart of the brokers changes no result, and does not flood the log", "[failover][slow]") {
  BrokerCluster& brokers = failover_cluster();
  Application application(brokers);
  DefaultWorker worker(application.command("run"));
  application.require_progress(worker.process);

  const std::size_t logged_before = worker.process.err().size();
  for (int broker = 1; broker <= brokers.size(); ++broker) {
    CAPTURE(broker);
    const BrokerNews news(brokers, broker);
    brokers.stop(broker, SIGTERM);
    application.require_progress(worker.process);
    brokers.start(broker);
    restore_leaders(brokers);
    application.require_progress(worker.process);
    // A broker that hands over its roles before it stops may never be reported as gone.
    if (!lines_holding(worker.process.err(), news.gone).empty()) news.check_back(worker.process);
  }

  const std::string log = worker.process.err().substr(logged_before);
  INFO(end_of(log));
  CHECK(lines_holding(log, ") does not answer: ").size() == lines_holding(log, ") answers again").size());
  CHECK_THAT(log, !ContainsSubstring("Failed to acquire transactional PID"));
  // A new coordinator may cost the worker a transaction, after which it logs one line for each task.
  CHECK(std::ssize(split_lines(log)) - std::ssize(lines_holding(log, " is running")) <= 10L * brokers.size());
  application.require_exact_results(worker.process);
}

TEST_CASE("A worker stops when an unclean election has replaced input that it had read", "[failover][slow]") {
  BrokerCluster& brokers = failover_cluster();
  Cluster cluster(brokers.address());
  const std::string prefix = cluster.name("unclean") + ".";
  const std::string input = prefix + "payments";
  cluster.admin.create({input, 1, 2, {{"min.insync.replicas", "1"}, {"unclean.leader.election.enable", "true"}}});
  chaos::Payments payments(1);
  const auto write = [&](std::size_t count) {
    std::vector<Cluster::Message> messages(count);
    for (Cluster::Message& message : messages) {
      const chaos::Payment payment = payments.next();
      message = {.key = payment.account, .value = chaos::to_json(payment)};
    }
    cluster.produce(input, messages);
  };
  // Three applications read the input. Their own topics have three replicas, so that they lose nothing else.
  const auto command = [&](const std::string& app) {
    return Lines{"chaos_program", "run", "--brokers", brokers.address(), "--app-id", cluster.name(app)} +
           Lines{"--prefix", prefix, "--create-topics", "--partitions", "1", "--replication", "3"};
  };
  const auto all_have_read = [&](std::int64_t count) {
    return std::ranges::all_of(Lines{"running", "paused", "stopped"}, [&](const std::string& app) {
      return eventually([&] { return cluster.group_offset(cluster.name(app), input) == count; });
    });
  };
  write(100);
  DefaultWorker running(command("running"));
  REQUIRE(running.process.says("is running as worker"));
  // This worker keeps its task through a pause. By its next fetch, the log has grown past its position again.
  DefaultWorker paused(command("paused") + Lines{"-X", "session.timeout.ms=240000"});
  DefaultWorker stopped(command("stopped"));
  REQUIRE(all_have_read(100));

  brokers.await_in_sync();
  const BrokerCluster::Partition partition = brokers.partition(input);
  const int leader = partition.leader;
  const int follower = partition.replicas.at(partition.replicas.front() == leader ? 1 : 0);
  brokers.stop(follower, SIGTERM);
  write(100);
  REQUIRE(all_have_read(200));
  REQUIRE(stopped.process.stop(SIGTERM) == 0);
  paused.process.signal(SIGSTOP);

  brokers.stop(leader, SIGTERM);
  brokers.start(follower);
  REQUIRE(eventually([&] { return brokers.partition(input).leader == follower; }));
  write(150);
  brokers.start(leader);
  brokers.await_in_sync();
  REQUIRE(cluster.admin.offset({input, 0}, millrace::detail::kafka::Admin::End::high) == 250);

  CHECK_THAT(error_of(running.process), ContainsSubstring("was truncated"));
  paused.process.signal(SIGCONT);
  CHECK_THAT(error_of(paused.process), ContainsSubstring("was truncated"));
  Process restarted(command("stopped") + Lines{"--state-dir", stopped.state.path()});
  CHECK_THAT(error_of(restarted), ContainsSubstring("was truncated"));
}
