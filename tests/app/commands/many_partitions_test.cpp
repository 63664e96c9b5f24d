// Inputs with many partitions, and inputs that change under a running worker.
#include <algorithm>
#include <array>
#include <csignal>
#include <list>
#include <map>
#include <set>
#include <thread>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/ranges.h>

#include <millrace/connectors/kafka/client/client.hpp>
#include <millrace/engine/io/clock.hpp>

#include "app/commands/stats.hpp"
#include "support/broker.hpp"
#include "support/proxy.hpp"

using Catch::Matchers::ContainsSubstring;
using millrace::detail::TemporaryDirectory;
using namespace std::chrono_literals;
namespace kafka = millrace::detail::kafka;

namespace {

// Writes a record of each key to each partition.
void put_everywhere(const Stats& stats, std::int32_t partitions, const Lines& keys, std::int64_t time) {
  std::vector<Cluster::Message> events;
  for (std::int32_t partition = 0; partition < partitions; ++partition) {
    for (const std::string& key : keys) {
      events.push_back({.value = fmt::format(R"({{"k":"{}","t":{}}})", key, time), .partition = partition});
    }
  }
  stats.cluster.produce(stats.source, events);
}

// Writes enough keys to reach most partitions of the repartition topic, and returns the counts that they should have.
Lines put_many_keys(const Stats& stats, std::int32_t partitions, std::int64_t time) {
  Lines keys;
  Lines counts;
  for (int key = 0; key < 100; ++key) {
    keys.push_back(std::to_string(key));
    counts.push_back(fmt::format("{}={}", key, partitions));
  }
  put_everywhere(stats, partitions, keys, time);
  return sorted(counts);
}

Lines with_flag(Lines command, const std::string& flag, const std::string& value) {
  *(std::ranges::find(command, flag) + 1) = value;
  return command;
}

// Runs a new application through the proxy, and returns its requests before its first result, by API key.
std::map<int, int> requests_to_start(const Broker& broker, Proxy& proxy, std::int32_t partitions) {
  Stats stats(partitions, broker.address());
  const Lines expected = put_many_keys(stats, partitions, 1);
  put_everywhere(stats, partitions, {"last"}, 20);
  const std::map<int, int> before = proxy.requests();
  Process worker(with_flag(stats.worker(), "--brokers", loopback(proxy.port())));
  REQUIRE(eventually([&] { return stats.cluster.admin.offset({stats.sink, 0}, kafka::Admin::End::stable) > 0; }, 2min));
  std::map<int, int> requests = proxy.requests();
  for (const auto& [key, count] : before) requests[key] -= count;
  CHECK(eventually([&] { return sorted(stats.counts()) == expected; }));
  CHECK(worker.stop(SIGTERM) == 0);
  return requests;
}

// Leaves out Produce (0), which librdkafka sends for each partition without waiting in between. Also leaves out the
// requests whose number depends on elapsed time: Fetch (1), Metadata (3), Heartbeat (12) and those of commits (24 to
// 28).
int questions(const std::map<int, int>& requests) {
  int sum = 0;
  for (const auto& [key, count] : requests) {
    if (key > 1 && key != 3 && key != 12 && (key < 24 || key > 28)) sum += count;
  }
  return sum;
}

// Returns how many of the stage's tasks the worker has, according to its log.
std::int32_t tasks_of(const Process& worker, const std::string& stage) {
  const std::string lead = "info task ";
  std::set<std::string> tasks;
  for (const std::string& line : split_lines(worker.err())) {
    if (line.find(lead + stage) == std::string::npos) continue;
    const std::string news = line.substr(line.find(lead) + lead.size());
    const std::string task = news.substr(0, news.find(' '));
    if (news.ends_with(" is running")) tasks.insert(task);
    if (news.ends_with(" is handed over") || news.find(" is lost") != std::string::npos) tasks.erase(task);
  }
  return static_cast<std::int32_t>(tasks.size());
}

std::vector<std::int32_t> shares_of(const std::list<Process>& workers, const std::string& stage) {
  std::vector<std::int32_t> shares;
  shares.reserve(workers.size());
  for (const Process& worker : workers) shares.push_back(tasks_of(worker, stage));
  std::ranges::sort(shares);
  return shares;
}

void grow_source(Stats& stats, std::int32_t partitions) {
  const kafka::Client client(RD_KAFKA_PRODUCER, stats.cluster.settings, {}, {});
  const kafka::Queue answers(rd_kafka_queue_new(client.get()));
  std::array<char, 256> why{};
  rd_kafka_NewPartitions_t* more = rd_kafka_NewPartitions_new(stats.source.c_str(), partitions, why.data(), why.size());
  rd_kafka_CreatePartitions(client.get(), &more, 1, nullptr, answers.get());
  rd_kafka_NewPartitions_destroy(more);
  REQUIRE(kafka::Event(rd_kafka_queue_poll(answers.get(), 30'000)));
  REQUIRE(eventually([&] { return stats.cluster.admin.topics().at(stats.source) == partitions; }));
}

}  // namespace

TEST_CASE("An idle worker with many partitions closes its last windows, and then writes next to nothing", "[slow]") {
  constexpr std::int32_t partitions = 32;
  Stats stats(partitions);
  const Lines expected =
      put_many_keys(stats, partitions, millrace::detail::millis(millrace::detail::SystemClock().now()));
  Process worker(stats.worker("500ms"));
  REQUIRE(eventually([&] { return sorted(stats.counts()) == expected; }));

  std::vector<kafka::TopicPartition> internal;
  const std::string repartition = fmt::format("{}-{}-repartition", stats.app_id, stats.sink);
  for (const std::string& topic :
       {repartition, repartition + "-changelog", fmt::format("{}-{}-changelog", stats.app_id, stats.source)}) {
    for (std::int32_t partition = 0; partition < partitions; ++partition) internal.emplace_back(topic, partition);
  }
  const kafka::Offsets before = stats.cluster.admin.offsets(internal, kafka::Admin::End::high);
  std::this_thread::sleep_for(5s);
  const kafka::Offsets after = stats.cluster.admin.offsets(internal, kafka::Admin::End::high);
  for (const kafka::TopicPartition& partition : internal) {
    CAPTURE(partition.first, partition.second);
    // The marker at the end of a transaction takes an offset too.
    REQUIRE(after.at(partition) - before.at(partition) <= 8);
  }
  CHECK(worker.stop(SIGTERM) == 0);
  CHECK(sorted(stats.counts()) == expected);
}

TEST_CASE("Over a slow link, a worker opens its tasks with requests that they share", "[slow]") {
  const int proxied_port = free_port();
  Proxy proxy(proxied_port);
  const Broker broker({{.name = "PROXIED", .port = proxied_port, .advertised_port = proxy.port()}});
  proxy.delay("", 20ms, 1h);
  const std::map<int, int> few = requests_to_start(broker, proxy, 4);
  const std::map<int, int> many = requests_to_start(broker, proxy, 64);

  INFO(fmt::format("requests by API key: {} with 4 partitions, and {} with 64", few, many));
  CHECK(questions(few) > 0);
  constexpr int further_tasks = 2 * (64 - 4);
  CHECK(questions(many) - questions(few) < further_tasks);
}

TEST_CASE("The tasks of each stage are spread evenly over the workers", "[slow]") {
  using Shares = std::vector<std::int32_t>;
  const bool is_wider = GENERATE(false, true);
  CAPTURE(is_wider);
  Stats stats(6);
  const Lines command = stats.worker() + Lines{"--partitions", is_wider ? "8" : "6"};
  const std::string repartition = stats.sink + "-repartition";
  const Shares source_shares{2, 2, 2};
  const Shares repartition_shares = is_wider ? Shares{2, 3, 3} : source_shares;
  const Lines expected = put_many_keys(stats, 6, 1);

  const std::array<TemporaryDirectory, 3> states;
  std::list<Process> workers;
  for (const TemporaryDirectory& state : states) {
    REQUIRE(workers.emplace_back(with_flag(command, "--state-dir", state.path())).says("is running as"));
  }
  CHECK(eventually([&] {
    return shares_of(workers, stats.source) == source_shares && shares_of(workers, repartition) == repartition_shares;
  }));

  put_everywhere(stats, 6, {"last"}, 20);
  CHECK(eventually([&] { return sorted(stats.counts()) == expected; }));
  CHECK(shares_of(workers, stats.source) == source_shares);
  CHECK(shares_of(workers, repartition) == repartition_shares);
}

TEST_CASE("An input that is created anew stops a running worker before it commits a wrong result") {
  // A frozen worker never sees the topic missing, or shorter than it was.
  const bool is_frozen = GENERATE(true, false);
  CAPTURE(is_frozen);
  Stats stats;
  stats.put("closed", 1);
  put_everywhere(stats, 1, Lines(100, "A"), 11);
  Process worker(stats.worker());
  REQUIRE(eventually([&] { return stats.counts() == Lines{"closed=1"}; }));
  REQUIRE(eventually([&] { return stats.cluster.group_offset(stats.app_id, stats.source) == 101; }));

  if (is_frozen) worker.signal(SIGSTOP);
  stats.cluster.admin.remove({stats.source});
  REQUIRE(stats.cluster.create("events", 1) == stats.source);
  put_everywhere(stats, 1, Lines(250, "A"), 12);
  stats.put("last", 30);
  if (is_frozen) worker.signal(SIGCONT);

  REQUIRE(eventually([&] { return !worker.running(); }));
  CHECK(worker.wait() == 1);
  CHECK_THAT(worker.err(), ContainsSubstring("created anew"));
  CHECK(stats.counts() == Lines{"closed=1"});
}

TEST_CASE("An input that gains partitions stops a running worker before it commits a result that lacks them") {
  Stats stats(2);
  Process worker(stats.worker());
  // Each window has a key of its own, and one record on every partition. The next window's records close it.
  Lines model;
  const auto put_window = [&](std::int32_t partitions) {
    const std::string key = std::to_string(model.size());
    put_everywhere(stats, partitions, {key}, 1 + 10 * std::ssize(model));
    model.push_back(fmt::format("{}={}", key, partitions));
  };
  for (int window = 0; window < 3; ++window) put_window(2);
  REQUIRE(eventually([&] { return sorted(stats.counts()) == Lines{"0=2", "1=2"}; }));

  grow_source(stats, 4);
  REQUIRE(eventually([&] {
    put_window(4);
    return !worker.running();
  }));
  CHECK(worker.wait() == 1);
  CHECK_THAT(worker.err(), ContainsSubstring("has gained partitions"));
  const Lines committed = sorted(stats.counts());
  CAPTURE(committed);
  CHECK(committed.size() >= 2);
  CHECK(std::ranges::includes(sorted(model), committed));
}
