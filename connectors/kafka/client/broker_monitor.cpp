#include <millrace/connectors/kafka/client/broker_monitor.hpp>

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include <millrace/connectors/kafka/client/client.hpp>
#include <millrace/connectors/kafka/client/connections.hpp>
#include <millrace/core/log.hpp>
#include <millrace/engine/io/clock.hpp>

namespace millrace::detail::kafka {
namespace {

constexpr std::int32_t any_broker = -1;
constexpr Duration asking_interval{1000};
constexpr int answer_timeout_ms = 1900;
// While every broker answers, the list of brokers is read only this often.
constexpr Duration listing_interval = std::chrono::seconds(10);
// The monitor waits for the list, so the timeout is shorter than `asking_interval`.
constexpr int listing_timeout_ms = 900;
// A single failure may be this process's own fault, for example after the process was frozen.
constexpr int failures_until_unresponsive = 2;
// By default a cluster drops a silent broker after 9 s. A broker that stays listed for longer than this is unreachable
// only from this process.
constexpr Duration longest_wait_for_broker = std::chrono::seconds(20);

}  // namespace

// The name has a space in it, so no topic can have it or be created with it. It has the application's prefix, so that
// no broker logs the request as denied.
BrokerMonitor::BrokerMonitor(const KafkaSettings& settings, const std::string& app_id)
    : bootstrap_(settings.brokers),
      probe_topic_(app_id + "- probe"),
      client_(std::make_unique<Client>(RD_KAFKA_PRODUCER, settings, Properties(), Properties())),
      brokers_{{any_broker, {.is_listed = false}}},
      heard_at_(SystemClock().now()),
      thread_([this](const std::stop_token& stop) { watch(stop); }) {}

BrokerMonitor::~BrokerMonitor() = default;

bool BrokerMonitor::is_unresponsive(const std::string& address) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(unresponsive_, [&](const auto& broker) { return broker.second == address; });
}

void BrokerMonitor::watch(const std::stop_token& stop) {
  const Queue answers(rd_kafka_queue_new(client_->get()));
  const std::stop_callback wake(stop, [&] { rd_kafka_queue_yield(answers.get()); });
  const SystemClock clock;
  for (Time asked_at = time_before_all; !stop.stop_requested(); client_->poll()) {
    if (elapsed(asked_at, clock.now(), asking_interval)) {
      const bool has_heard = heard_at_.load() >= asked_at;
      update_health(has_heard);
      asked_at = clock.now();
      for (auto& [id, broker] : brokers_) {
        const bool matters = id != any_broker || !has_heard || brokers_.size() == 1;
        if (matters && !broker.is_asked) ask(id, broker, answers.get());
      }
    }
    const Duration left = std::clamp(asked_at + asking_interval - clock.now(), Duration(1), asking_interval);
    if (const Event answer{rd_kafka_queue_poll(answers.get(), static_cast<int>(left.count()))}) take_answer(*answer);
  }
}

// DescribeCluster would be the natural request, but librdkafka crashes if the answer to it lists no broker. A broker
// answers like that while the controller has fenced them all. An answer that names a topic is safe.
void BrokerMonitor::ask(std::int32_t id, Broker& broker, rd_kafka_queue_t* answers) const {
  const AdminOptions options = client_->admin_options(Duration(answer_timeout_ms));
  std::array<char, 256> ignored{};
  if (id != any_broker) rd_kafka_AdminOptions_set_broker(options.get(), id, ignored.data(), ignored.size());
  rd_kafka_AdminOptions_set_opaque(options.get(), &broker);
  const char* name = probe_topic_.c_str();
  const Owned<rd_kafka_TopicCollection_t, rd_kafka_TopicCollection_destroy> topics(
      rd_kafka_TopicCollection_of_topic_names(&name, 1));
  rd_kafka_DescribeTopics(client_->get(), topics.get(), options.get(), answers);
  broker.is_asked = true;
}

void BrokerMonitor::take_answer(rd_kafka_event_t& answer) {
  Broker& asked = *static_cast<Broker*>(rd_kafka_event_opaque(&answer));
  asked.is_asked = false;
  if (const rd_kafka_resp_err_t code = rd_kafka_event_error(&answer)) {
    ++asked.failures;
    asked.failure = rd_kafka_err2str(code);
    return;
  }
  asked.failures = 0;
  heard_at_ = asked.answered_at = SystemClock().now();

  const auto may_be_unlisted = [](const auto& each) { return each.second.failures > 0 && each.second.is_listed; };
  const bool is_urgent = brokers_.size() == 1 || std::ranges::any_of(brokers_, may_be_unlisted);
  if (elapsed(listed_at_, heard_at_, is_urgent ? asking_interval / 2 : listing_interval)) list_brokers();
}

void BrokerMonitor::list_brokers() {
  const rd_kafka_metadata_t* found = nullptr;
  const rd_kafka_resp_err_t code = rd_kafka_metadata(client_->get(), 0, nullptr, &found, listing_timeout_ms);
  listed_at_ = SystemClock().now();
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) return;
  const Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata(found);
  for (auto& [id, broker] : brokers_) broker.is_listed = false;
  for (const rd_kafka_metadata_broker_t& listed : std::span(metadata->brokers, metadata->broker_cnt)) {
    Broker& broker = brokers_.try_emplace(listed.id, Broker{.answered_at = heard_at_}).first->second;
    broker.address = fmt::format("{}:{}", listed.host, listed.port);
    broker.is_listed = true;
  }
}

// `has_heard` says whether any broker has answered since the last call.
void BrokerMonitor::update_health(bool has_heard) {
  const Time now = SystemClock().now();
  if (has_heard) brokers_.at(any_broker).failures = 0;
  const bool is_away = brokers_.at(any_broker).failures >= failures_until_unresponsive;
  if (std::exchange(cluster_is_reported_, is_away) != is_away)
    log::warning(
        fmt::format("Kafka at {} {}", bootstrap_, is_away ? "does not answer; waiting for it" : "answers again"));
  if (brokers_.at(any_broker).failures > 0) writable_since_ = now;

  for (auto& [id, broker] : brokers_) {
    if (id == any_broker) continue;
    if (has_heard) {
      update_health(id, broker, now);
    } else if (!broker.is_reported) {
      broker.failures = 0;  // While no broker answers, no single broker is to blame.
    }
  }
}

void BrokerMonitor::update_health(std::int32_t id, Broker& broker, Time now) {
  if (broker.failures > 0 && broker.is_listed && !elapsed(broker.answered_at, now, longest_wait_for_broker))
    writable_since_ = now;
  const bool has_failed = broker.failures >= failures_until_unresponsive;
  if (std::exchange(broker.is_reported, has_failed) == has_failed) return;
  {
    const std::scoped_lock lock(mutex_);
    has_failed ? void(unresponsive_[id] = broker.address) : void(unresponsive_.erase(id));
  }
  if (!has_failed) return log::warning(fmt::format("broker {} ({}) answers again", id, broker.address));
  log::warning(fmt::format("broker {} ({}) does not answer: {}. Work goes on once other brokers lead its partitions",
                           id, broker.address, broker.failure));
  Connections::of_process().shut_down_all_to(broker.address);
}

}  // namespace millrace::detail::kafka
