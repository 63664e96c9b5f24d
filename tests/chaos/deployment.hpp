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

/// The brokers, proxies and workers that a fault can hit. The workers reach each broker through a proxy. The feeder and
/// the readers connect directly.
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
  /// Returns whether, within a minute, results appear for input that is written from now on.
  [[nodiscard]] bool advances();

  /// Returns the address of the brokers themselves, bypassing the proxies.
  [[nodiscard]] std::string address() const { return cluster ? cluster->address() : broker->address(); }
  /// Calls `hit` for each proxy, and adds up the numbers of connections that it returns.
  int each_proxy(const std::function<int(Proxy&)>& hit);

  /// Whether workers start as the upgraded version of the program.
  [[nodiscard]] bool upgraded() const { return rolls % 2 == 1; }

  /// These three make random choices that the seed determines.
  bool one_in(unsigned n) { return random() % n == 0; }
  Milliseconds between(Milliseconds least, Milliseconds most);
  Worker& any_worker() { return workers[random() % workers.size()]; }

 private:
  /// Starts the broker or the cluster, and returns its address.
  std::string start_kafka(int brokers);

  std::filesystem::path logs_;
  /// The proxy in front of `broker`. A cluster has its own proxies.
  std::optional<Proxy> proxy_;

 public:
  /// The workers' timeouts. They have their defaults on a cluster, and are shorter on a single broker.
  const Milliseconds session_timeout;
  const Milliseconds transaction_timeout;

  std::mt19937_64 random;
  /// Either `broker` is set, or both `cluster` and `meter` are.
  std::optional<Broker> broker;
  std::optional<BrokerCluster> cluster;
  Workload workload;
  std::optional<StallMeter> meter;
  std::deque<Worker> workers;
  int rolls = 0;
};

}  // namespace chaos
