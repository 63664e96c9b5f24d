#pragma once

#include <deque>
#include <filesystem>
#include <random>

#include "chaos/worker.hpp"
#include "chaos/workload.hpp"
#include "support/broker.hpp"
#include "support/proxy.hpp"

namespace chaos {

using Milliseconds = std::chrono::milliseconds;

constexpr Milliseconds session_timeout{2000};
constexpr Milliseconds transaction_timeout{5000};

/// All that a fault can hit. The workers reach the broker through the proxy; the input and the reader go straight.
class Stage {
 public:
  /// Starts everything. The workers' and the broker's logs go to the directory `logs`.
  Stage(std::uint64_t seed, const Lines& worker_flags, std::filesystem::path logs);
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage();

  /// Throws if a worker has exited by itself.
  void check() const;
  void pause(Milliseconds duration) const;

  /// Whether workers start as the second edition.
  [[nodiscard]] bool upgraded() const { return rolls % 2 == 1; }

  /// These choose by the seed.
  bool one_in(unsigned n) { return random() % n == 0; }
  Milliseconds between(Milliseconds least, Milliseconds most);
  Worker& any_worker() { return workers[random() % workers.size()]; }

 private:
  std::filesystem::path logs_;
  int proxied_port_ = free_port();

 public:
  std::mt19937_64 random;
  Proxy proxy{proxied_port_};
  Broker broker;
  Workload workload;
  std::deque<Worker> workers;
  int rolls = 0;
};

}  // namespace chaos
