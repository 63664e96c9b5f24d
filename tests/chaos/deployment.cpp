#include "chaos/deployment.hpp"

#include <fmt/format.h>

using namespace std::chrono_literals;

namespace chaos {

Deployment::Deployment(int brokers, std::uint64_t seed, const Lines& worker_flags, std::filesystem::path logs)
    : logs_(std::move(logs)),
      session_timeout(brokers == 1 ? 2s : 10s),
      transaction_timeout(brokers == 1 ? 5s : 10s),
      random(seed),
      workload(start_kafka(brokers), seed, [this] { check(); }, std::min(brokers, 3)) {
  Lines common = workload.command("run", cluster ? cluster->proxied_address() : loopback(proxy_->port()));
  std::vector<Lines> variations(3);
  if (cluster) {
    meter.emplace(address(), workload.topic(""));
  } else {
    // Segments roll often, so that changelogs are compacted within a run.
    common = common + Lines{"--partitions", "3", "--topic-config", "segment.ms=30000"} +
             Lines{"-X", fmt::format("session.timeout.ms={}", session_timeout.count()), "-X",
                   fmt::format("transaction.timeout.ms={}", transaction_timeout.count())};
    variations = {{"--threads", "2", "--commit-interval", "200ms"},
                  {"--standby"},
                  {"--instance-id", "third", "--memory", "32MiB"}};
  }
  for (const Lines& variation : variations) {
    const std::string name = fmt::format("worker-{}", workers.size() + 1);
    workers.emplace_back(name, common + variation + worker_flags, logs_ / (name + ".log")).start(upgraded());
  }
}

std::string Deployment::start_kafka(int brokers) {
  if (brokers > 1) return cluster.emplace(brokers, Lines(), BrokerCluster::Proxies::one_per_broker).address();
  const int port = free_port();
  const Broker::Listener proxied{.name = "PROXIED", .port = port, .advertised_port = proxy_.emplace(port).port()};
  return broker.emplace(std::vector{proxied}).address();
}

Deployment::~Deployment() {
  if (broker) write_file(logs_ / "broker.log", broker->log());
  for (int node = 0; cluster && node <= cluster->size(); ++node) {
    write_file(logs_ / (node == 0 ? "controller.log" : "broker-" + std::to_string(node) + ".log"), cluster->log(node));
  }
}

void Deployment::check() const {
  for (const Worker& worker : workers) worker.check();
}

void Deployment::pause(Milliseconds duration) const {
  std::this_thread::sleep_for(duration);
  check();
}

bool Deployment::advances() {
  if (!meter) return workload.advances();
  // A window closes a little after its end, so a window that starts a second earlier still needs new input.
  const std::int64_t start = workload.event_time() - 1000;
  return eventually([&] {
    workload.poll();
    return meter->has_reached(start);
  });
}

int Deployment::each_proxy(const std::function<int(Proxy&)>& hit) {
  if (!cluster) return hit(*proxy_);
  int count = 0;
  for (int number = 1; number <= cluster->size(); ++number) count += hit(cluster->proxy(number));
  return count;
}

Milliseconds Deployment::between(Milliseconds least, Milliseconds most) {
  return least + Milliseconds(random() % ((most - least).count() + 1));
}

}  // namespace chaos
