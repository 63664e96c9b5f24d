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

/// Asks each broker of the cluster, once a second and on a thread of its own, whether it is there.
///
/// It logs once when a broker stops answering, and once when it is back. It also ends the process's connections to such
/// a broker, and its clients make no new ones. A frozen broker keeps connections open and takes more, and each client
/// would otherwise wait out timeouts of its own on them, one after another.
class BrokerMonitor {
 public:
  explicit BrokerMonitor(const KafkaSettings& settings);
  ~BrokerMonitor();

  /// When any broker last answered. Safe from any thread, as are the other calls.
  [[nodiscard]] Time heard_at() const { return heard_at_; }

  /// When the cluster was last seen to count on a broker that did not answer. Writes wait for such a broker.
  [[nodiscard]] Time writable_since() const { return writable_since_; }

  /// Whether the broker at `HOST:PORT` has stopped answering, while others do.
  [[nodiscard]] bool is_unresponsive(const std::string& address) const;

 private:
  struct Broker {
    std::string address;
    /// The cluster counts it among its brokers.
    bool is_listed = true;
    bool is_asked = false;
    bool is_reported = false;
    /// How many questions in a row it has left unanswered, and why the last has failed.
    int failures = 0;
    std::string failure;
    Time answered_at;
  };

  void watch(const std::stop_token& stop);
  void ask(std::int32_t id, Broker& broker, rd_kafka_queue_s* answers) const;
  void take_answer(rd_kafka_op_s& answer);
  void update_health(bool has_heard);
  void update_health(std::int32_t id, Broker& broker, Time now);

  std::string bootstrap_;
  std::unique_ptr<Client> client_;
  /// By id. One entry stands for whichever broker librdkafka chooses, which finds the others.
  std::map<std::int32_t, Broker> brokers_;
  bool cluster_is_reported_ = false;
  std::atomic<Time> heard_at_;
  std::atomic<Time> writable_since_ = time_before_all;
  mutable std::mutex mutex_;
  /// By id, with the address at which each has failed.
  std::map<std::int32_t, std::string> unresponsive_;
  std::jthread thread_;
};

}  // namespace millrace::detail::kafka
