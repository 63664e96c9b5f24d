#include "support/broker_cluster.hpp"

#include <algorithm>
#include <memory>
#include <span>
#include <stdexcept>

#include <fmt/ranges.h>

#include "support/plain_client.hpp"

using namespace std::chrono_literals;

namespace {

using Partition = BrokerCluster::Partition;

constexpr const char* offsets_topic = "__consumer_offsets";
constexpr const char* transactions_topic = "__transaction_state";

bool is_in_sync(const Partition& partition) {
  return partition.leader > 0 && partition.in_sync.size() == partition.replicas.size();
}

bool awaits_preferred_leader(const Partition& partition) {
  const int preferred = partition.replicas.front();
  return partition.leader != preferred && std::ranges::count(partition.in_sync, preferred) > 0;
}

void await_cluster(const std::string& what, const std::function<bool()>& condition) {
  const auto holds = [&] {
    if (condition()) return true;
    std::this_thread::sleep_for(100ms);  // Each check makes a new client.
    return false;
  };
  if (!eventually(holds, 3min)) throw std::runtime_error("waited three minutes in vain for " + what);
}

// The response is ignored, because the partitions' leaders show whether the election worked.
void request_election(const std::string& brokers, const std::vector<Partition>& partitions) {
  const PlainClient client = plain_client(RD_KAFKA_PRODUCER, brokers);
  rd_kafka_topic_partition_list_t* list = rd_kafka_topic_partition_list_new(0);
  for (const Partition& one : partitions) rd_kafka_topic_partition_list_add(list, one.topic.c_str(), one.number);
  rd_kafka_ElectLeaders_t* election = rd_kafka_ElectLeaders_new(RD_KAFKA_ELECTION_TYPE_PREFERRED, list);
  rd_kafka_queue_t* answers = rd_kafka_queue_new(client.get());
  rd_kafka_ElectLeaders(client.get(), election, nullptr, answers);
  rd_kafka_event_destroy(rd_kafka_queue_poll(answers, 10'000));
  rd_kafka_queue_destroy(answers);
  rd_kafka_ElectLeaders_destroy(election);
  rd_kafka_topic_partition_list_destroy(list);
}

}  // namespace

BrokerCluster::BrokerCluster(int brokers, const Lines& settings, Proxies proxies) {
  const std::string controller_port = std::to_string(free_port());
  Lines common;
  if (brokers < 3) {
    common = {fmt::format("offsets.topic.replication.factor={}", brokers),
              fmt::format("transaction.state.log.replication.factor={}", brokers), "transaction.state.log.min.isr=1",
              "min.insync.replicas=1"};
  }
  common = common + settings;
  nodes_.emplace_back("node", Lines{"0", controller_port, controller_port} + common);
  for (int broker = 1; broker <= brokers; ++broker) {
    const int port = ports_.emplace_back(free_port());
    std::vector<KafkaListener> listeners{{.name = "PLAINTEXT", .port = port}};
    if (proxies == Proxies::one_per_broker) {
      const int hidden = free_port();
      listeners.push_back({.name = "PROXIED", .port = hidden, .advertised_port = proxies_.emplace_back(hidden).port()});
    }
    nodes_.emplace_back("node", Lines{std::to_string(broker), std::to_string(port), controller_port} +
                                    listener_settings(listeners) + common);
  }
  for (KafkaNode& node : nodes_) node.launch();
  for (KafkaNode& node : nodes_) node.await();
  create_coordinators();
  await_in_sync();
}

// Makes Kafka create its topics for offsets and transactions. Kafka creates them when a client first needs them, and
// cannot do so while a broker is down.
void BrokerCluster::create_coordinators() const {
  const PlainClient consumer = plain_client(RD_KAFKA_CONSUMER, address(), {{"group.id", "first-group"}});
  const PlainClient producer = plain_client(RD_KAFKA_PRODUCER, address(), {{"transactional.id", "first-producer"}});
  if (rd_kafka_error_t* error = rd_kafka_init_transactions(producer.get(), 120'000)) {
    const std::string why = rd_kafka_error_string(error);
    rd_kafka_error_destroy(error);
    throw std::runtime_error("the cluster has no transaction coordinator: " + why);
  }
  await_cluster("the topic of offsets",
                [&] { return std::ranges::count(partitions(), std::string(offsets_topic), &Partition::topic) > 0; });
}

std::string BrokerCluster::address() const {
  Lines all;
  all.reserve(ports_.size());
  for (const int port : ports_) all.push_back(loopback(port));
  return fmt::to_string(fmt::join(all, ","));
}

std::string BrokerCluster::proxied_address() const {
  if (proxies_.empty()) throw std::logic_error("this cluster was started without proxies");
  Lines all;
  all.reserve(proxies_.size());
  for (const Proxy& one : proxies_) all.push_back(loopback(one.port()));
  return fmt::to_string(fmt::join(all, ","));
}

std::string BrokerCluster::serving_address() const {
  Lines serving;
  for (int broker = 1; broker <= size(); ++broker) {
    if (nodes_[broker].serves()) serving.push_back(address(broker));
  }
  return fmt::to_string(fmt::join(serving, ","));
}

void BrokerCluster::start(int broker) {
  launch(broker);
  nodes_.at(broker).await();
}

Outcome BrokerCluster::tool(const std::string& name, const Lines& arguments) const {
  return kafka_tool("cluster-tool", name, serving_address(), arguments);
}

// Uses a new client each time, which has no connection to a failed broker and no cached metadata.
std::vector<Partition> BrokerCluster::partitions_at(const std::string& brokers) {
  const rd_kafka_metadata_t* answer = nullptr;
  await_cluster("metadata from " + brokers, [&] {
    const PlainClient client = plain_client(RD_KAFKA_PRODUCER, brokers);
    return rd_kafka_metadata(client.get(), 1, nullptr, &answer, 3000) == RD_KAFKA_RESP_ERR_NO_ERROR;
  });
  const std::unique_ptr<const rd_kafka_metadata_t, decltype(&rd_kafka_metadata_destroy)> metadata(
      answer, &rd_kafka_metadata_destroy);
  std::vector<Partition> all;
  for (const auto& topic : std::span(metadata->topics, metadata->topic_cnt)) {
    for (const auto& one : std::span(topic.partitions, topic.partition_cnt)) {
      all.push_back({topic.topic, one.id, one.leader, std::vector<int>(one.replicas, one.replicas + one.replica_cnt),
                     std::vector<int>(one.isrs, one.isrs + one.isr_cnt)});
    }
  }
  return all;
}

Partition BrokerCluster::partition(const std::string& topic, std::int32_t number) const {
  Partition found;
  await_cluster(fmt::format("partition {} of {}", number, topic), [&] {
    for (const Partition& one : partitions()) {
      if (one.topic == topic && one.number == number) found = one;
    }
    return !found.topic.empty();
  });
  return found;
}

int BrokerCluster::group_coordinator(const std::string& group) const { return coordinator(offsets_topic, group); }

int BrokerCluster::transaction_coordinator(const std::string& transactional_id) const {
  return coordinator(transactions_topic, transactional_id);
}

// A key's coordinator is the leader of the partition that Java's `String.hashCode` selects. Keys are assumed to be
// ASCII.
int BrokerCluster::coordinator(const std::string& topic, const std::string& key) const {
  std::uint32_t hash = 0;
  for (const char letter : key) hash = hash * 31 + static_cast<unsigned char>(letter);
  const auto java_hash = static_cast<std::int32_t>(hash);
  std::map<std::int32_t, int> leaders;
  for (const Partition& one : partitions()) {
    if (one.topic == topic) leaders[one.number] = one.leader;
  }
  if (leaders.empty()) throw std::runtime_error("the cluster has no topic " + topic);
  return leaders.at(java_hash == INT32_MIN ? 0 : std::abs(java_hash) % static_cast<std::int32_t>(leaders.size()));
}

// Every broker is asked, because a broker that has just been unfrozen does not know yet that it has fallen behind.
void BrokerCluster::await_in_sync() {
  for (KafkaNode& node : nodes_) node.await();
  await_cluster("all replicas to be in sync", [&] {
    return std::ranges::all_of(
        ports_, [](int port) { return std::ranges::all_of(partitions_at(loopback(port)), &is_in_sync); });
  });
}

void BrokerCluster::reassign(const std::vector<Partition>& wanted) const {
  Lines entries;
  std::map<std::pair<std::string, std::int32_t>, std::vector<int>> replicas;
  for (const Partition& one : wanted) {
    entries.push_back(fmt::format(R"({{"topic":"{}","partition":{},"replicas":[{}]}})", one.topic, one.number,
                                  fmt::join(one.replicas, ",")));
    replicas[{one.topic, one.number}] = one.replicas;
  }
  const millrace::detail::TemporaryDirectory directory;
  const std::string plan = directory.path() / "plan.json";
  write_file(plan, fmt::format(R"({{"version":1,"partitions":[{}]}})", fmt::join(entries, ",")));
  const Outcome outcome =
      tool("reassign.ReassignPartitionsCommand", {"--execute", "--additional", "--reassignment-json-file", plan});
  if (outcome.status != 0) throw std::runtime_error("cannot reassign partitions: " + outcome.out + outcome.err);
  await_cluster("partitions to be reassigned", [&] {
    return std::ranges::all_of(partitions(), [&](const Partition& one) {
      const auto found = replicas.find({one.topic, one.number});
      return found == replicas.end() || (found->second == one.replicas && is_in_sync(one));
    });
  });
}

int BrokerCluster::elect_preferred_leaders() const {
  std::size_t most = 0;
  await_cluster("the preferred leaders to be elected", [&] {
    std::vector<Partition> waiting = partitions();
    std::erase_if(waiting, std::not_fn(&awaits_preferred_leader));
    most = std::max(most, waiting.size());
    if (!waiting.empty()) request_election(serving_address(), waiting);
    return waiting.empty();
  });
  return static_cast<int>(most);
}
