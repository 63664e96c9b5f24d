#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include <millrace/connectors/kafka/client/kafka_settings.hpp>
#include <millrace/core/time.hpp>

struct rd_kafka_op_s;
struct rd_kafka_queue_s;

namespace millrace::detail::kafka {

class Client;

/// A frozen broker keeps its connections open and accepts new ones, so every client would wait out its own timeouts on
/// that broker, one after another. This class detects such a broker by sending each broker a request once a second,
/// from a thread of its own.
///
/// When a broker stops answering, the monitor shuts down the process's connections to it, and clients that were given
/// the monitor make no new ones. It logs once when a broker stops answering, and once when the broker is back. All
/// calls are safe from any thread.
class BrokerMonitor {
 public:
  BrokerMonitor(const KafkaSettings& settings, const std::string& app_id);
  ~BrokerMonitor();

  /// When any broker last answered.
  [[nodiscard]] Time heard_at() const { return heard_at_; }

  /// The last time at which the cluster still listed a broker that did not answer, or did not answer at all. Until
  /// then, writes may have been waiting for that broker.
  [[nodiscard]] Time writable_since() const { return writable_since_; }

  /// Whether the broker at `HOST:PORT` has stopped answering while other brokers still answer.
  [[nodiscard]] bool is_unresponsive(const std::string& address) const;

 private:
  struct Broker {
    std::string address;
    /// Whether the cluster's latest list of brokers includes this one.
    bool is_listed = true;
    /// Whether a request to this broker is in flight.
    bool is_asked = false;
    /// Whether the broker has been logged as not answering.
    bool is_reported = false;
    /// How many requests in a row have failed, and why the last one failed.
    int failures = 0;
    std::string failure;
    Time answered_at;
  };

  void watch(const std::stop_token& stop);
  void ask(std::int32_t id, Broker& broker, rd_kafka_queue_s* answers) const;
  void take_answer(rd_kafka_op_s& answer);
  void list_brokers();
  void update_health(bool has_heard);
  void update_health(std::int32_t id, Broker& broker, Time now);

  std::string bootstrap_;
  /// The monitor asks about this topic, which does not exist.
  std::string probe_topic_;
  std::unique_ptr<Client> client_;
  /// The brokers by id. One extra entry stands for whichever broker librdkafka chooses.
  std::map<std::int32_t, Broker> brokers_;
  Time listed_at_ = time_before_all;
  bool cluster_is_reported_ = false;
  std::atomic<Time> heard_at_;
  std::atomic<Time> writable_since_ = time_before_all;
  mutable std::mutex mutex_;
  /// The brokers that do not answer, by id, each with the address at which it failed. `mutex_` protects this map.
  std::map<std::int32_t, std::string> unresponsive_;
  std::jthread thread_;
};

}  // namespace millrace::detail::kafka
