#include "chaos/stage.hpp"

#include <fmt/format.h>

namespace chaos {

Stage::Stage(std::uint64_t seed, const Lines& worker_flags, std::filesystem::path logs)
    : logs_(std::move(logs)),
      random(seed),
      broker({{.name = "PROXIED", .port = proxied_port_, .advertised_port = proxy.port()}}),
      workload(broker.address(), seed, [this] { check(); }) {
  // Segments roll often, so that changelogs are compacted within a run.
  const Lines common = workload.command("run", loopback(proxy.port())) +
                       Lines{"--partitions", "3", "--topic-config", "segment.ms=30000"} +
                       Lines{"-X", fmt::format("session.timeout.ms={}", session_timeout.count()), "-X",
                             fmt::format("transaction.timeout.ms={}", transaction_timeout.count())};
  const std::vector<Lines> variations{
      {"--threads", "2", "--commit-interval", "200ms"}, {"--standby"}, {"--instance-id", "third", "--memory", "32MiB"}};
  for (const Lines& variation : variations) {
    const std::string name = fmt::format("worker-{}", workers.size() + 1);
    workers.emplace_back(name, common + variation + worker_flags, logs_ / (name + ".log")).start(upgraded());
  }
}

Stage::~Stage() { write_file(logs_ / "broker.log", broker.log()); }

void Stage::check() const {
  for (const Worker& worker : workers) worker.check();
}

void Stage::pause(Milliseconds duration) const {
  std::this_thread::sleep_for(duration);
  check();
}

Milliseconds Stage::between(Milliseconds least, Milliseconds most) {
  return least + Milliseconds(random() % ((most - least).count() + 1));
}

}  // namespace chaos
