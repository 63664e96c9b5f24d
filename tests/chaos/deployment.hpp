#pragma once

#include <deque>
#include <filesystem>
#include <random>

#include "chaos/stall_meter.hpp"
#include "chaos/worker.hpp"
#include "chaos/workload.hpp"
#include "support/broker.hpp"
#include "support/broker_cluster.hpp"

namespace chaos {

using Milliseconds = std::chrono::milliseconds;

/// All that a fault can hit. The workers reach each broker through a proxy; the input and the readers go straight.
class Deployment {
 public:
  /// Starts everything. The workers' and the brokers' logs go to the directory `logs`.
  Deployment(int brokers, std::uint64_t seed, const Lines& worker_flags, std::filesystem::path logs);
  Deployment(const Deployment&) = delete;
  Deployment& operator=(const Deployment&) = delete;
  ~Deployment();

  /// Throws if a worker has exited by itself.
  void check() const;
  void pause(Milliseconds duration) const;
  /// Whether results come out, within a minute, for input that is written from now on.
  [[nodiscard]] bool advances();

  /// Of the brokers themselves, not of their proxies.
  [[nodiscard]] std::string address() const { return cluster ? cluster->address() : broker->address(); }
  /// Calls `hit` for each proxy, and adds up the numbers of connections that it returns.
  int each_proxy(const std::function<int(Proxy&)>& hit);

  /// Whether workers start as the second edition.
  [[nodiscard]] bool upgraded() const { return rolls % 2 == 1; }

  /// These choose by the seed.
  bool one_in(unsigned n) { return random() % n == 0; }
  Milliseconds between(Milliseconds least, Milliseconds most);
  Worker& any_worker() { return workers[random() % workers.size()]; }

 private:
  /// Returns `address()`.
  std::string start_kafka(int brokers);

  std::filesystem::path logs_;
  /// In front of `broker`.
  std::optional<Proxy> proxy_;

 public:
  /// The workers' own. They are the defaults on a cluster, and shorter on one broker.
  const Milliseconds session_timeout;
  const Milliseconds transaction_timeout;

  std::mt19937_64 random;
  /// There is either one broker, or a cluster and a meter.
  std::optional<Broker> broker;
  std::optional<BrokerCluster> cluster;
  Workload workload;
  std::optional<StallMeter> meter;
  std::deque<Worker> workers;
  int rolls = 0;
};

}  // namespace chaos
