#include "chaos/broker_faults.hpp"

#include <algorithm>
#include <csignal>

#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include "chaos/deployment.hpp"

namespace chaos {
namespace {

using Partitions = std::vector<BrokerCluster::Partition>;

struct ChosenBroker {
  int number = 0;
  /// Names the broker, the address under which it appears in the workers' logs, and its roles.
  std::string description;
};

// The group's coordinator is chosen more often than the others, since every worker depends on it.
ChosenBroker choose_broker(Deployment& deployment) {
  BrokerCluster& cluster = *deployment.cluster;
  const std::string& app_id = deployment.workload.app_id;
  const int coordinator = cluster.group_coordinator(app_id);
  const int any = 1 + static_cast<int>(deployment.random() % cluster.size());
  const int number = deployment.one_in(4) ? coordinator : any;

  const Partitions all = cluster.partitions();
  Lines roles{fmt::format("leader of {} of {} partitions",
                          std::ranges::count(all, number, &BrokerCluster::Partition::leader), all.size())};
  if (number == coordinator) roles.emplace_back("group coordinator");
  for (const Worker& worker : deployment.workers) {
    // This is the transactional id of the worker's first thread.
    if (cluster.transaction_coordinator(fmt::format("{}-{}-0", app_id, worker.identity())) == number) {
      roles.push_back("transaction coordinator of " + worker.name());
    }
  }
  return {number,
          fmt::format("broker {} ({}): {}", number, loopback(cluster.proxy(number).port()), fmt::join(roles, ", "))};
}

// Sends the signal to the broker, and waits until the workers produce results without that broker.
std::string take_away(Deployment& deployment, int broker, int signal) {
  const auto began = std::chrono::system_clock::now();
  if (signal == SIGSTOP) {
    deployment.cluster->signal(broker, signal);
  } else {
    deployment.cluster->stop(broker, signal);
  }
  const bool resumed = deployment.advances();
  return fmt::format("; away from {:%T} to {:%T}{}", std::chrono::floor<Milliseconds>(began),
                     std::chrono::floor<Milliseconds>(std::chrono::system_clock::now()),
                     resumed ? "" : ", and results did not resume without it");
}

std::string stop_and_launch(Deployment& deployment, int signal) {
  const ChosenBroker broker = choose_broker(deployment);
  const std::string away = take_away(deployment, broker.number, signal);
  deployment.cluster->launch(broker.number);
  return broker.description + away;
}

}  // namespace

std::string kill_broker(Deployment& deployment) { return stop_and_launch(deployment, SIGKILL); }

std::string restart_one_broker(Deployment& deployment) { return stop_and_launch(deployment, SIGTERM); }

// The broker starts again at once with an empty disk. The controller admits it when its old session has expired.
std::string wipe_broker(Deployment& deployment) {
  const ChosenBroker broker = choose_broker(deployment);
  deployment.cluster->stop(broker.number, SIGKILL);
  deployment.cluster->wipe(broker.number);
  deployment.cluster->launch(broker.number);
  return broker.description;
}

// A frozen broker wakes up believing that it still has its roles, so its return is part of the fault.
std::string freeze_broker(Deployment& deployment) {
  const ChosenBroker broker = choose_broker(deployment);
  const std::string away = take_away(deployment, broker.number, SIGSTOP);
  deployment.cluster->signal(broker.number, SIGCONT);
  deployment.cluster->await_in_sync();
  return broker.description + away;
}

// The coordinators move too, because they are the leaders of the partitions of Kafka's internal topics.
std::string move_leaders(Deployment& deployment) {
  Partitions all = deployment.cluster->partitions();
  for (auto& partition : all) std::ranges::rotate(partition.replicas, partition.replicas.begin() + 1);
  deployment.cluster->reassign(all);
  return fmt::format("of {} partitions", deployment.cluster->elect_preferred_leaders());
}

// Removes about half of a broker's replicas and then copies them back. In between, a replica moves to a broker that
// does not hold the partition yet, if there is one. That needs more than three brokers.
std::string move_partitions(Deployment& deployment) {
  BrokerCluster& cluster = *deployment.cluster;
  const ChosenBroker broker = choose_broker(deployment);
  std::mt19937_64 random(deployment.random());
  Partitions before;
  Partitions moved;
  for (const auto& partition : cluster.partitions()) {
    const auto holds = [&](int number) { return std::ranges::count(partition.replicas, number) > 0; };
    if (!holds(broker.number) || (!moved.empty() && random() % 2 == 0)) continue;
    before.push_back(partition);
    std::vector<int>& replicas = moved.emplace_back(partition).replicas;
    std::erase(replicas, broker.number);
    for (int other = 1; other <= cluster.size() && replicas.size() < partition.replicas.size(); ++other) {
      if (!holds(other)) replicas.push_back(other);
    }
  }
  cluster.reassign(moved);
  cluster.reassign(before);
  cluster.elect_preferred_leaders();
  return fmt::format("{} replicas, off and back onto {}", moved.size(), broker.description);
}

}  // namespace chaos
