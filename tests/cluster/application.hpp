#pragma once

#include <csignal>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "chaos/workload.hpp"
#include "support/broker.hpp"
#include "support/broker_cluster.hpp"

/// Returns the end of a log, which is enough to explain a failure.
inline std::string end_of(const std::string& log) {
  return log.substr(log.size() - std::min<std::size_t>(log.size(), 4000));
}

/// The chaos run's workload, for a test that runs one worker at a time.
struct Application : chaos::Workload {
  /// The application's commands connect to the address `listener`, and log in with the flags in `credentials`.
  Application(const Broker& broker, std::string listener, Lines credentials = {})
      : Workload(broker.address(), 1), address(std::move(listener)), login(std::move(credentials)) {}
  /// On a cluster, the input and the outputs have three replicas.
  explicit Application(const BrokerCluster& brokers)
      : Workload(brokers.address(), 1, [] {}, 3), address(brokers.address()) {}

  [[nodiscard]] Lines command(const std::string& verb) const { return Workload::command(verb, address) + login; }
  [[nodiscard]] Lines worker() const {
    return command("run") + Lines{"--state-dir", state.path(), "--partitions", "2"};
  }

  void require_progress(const Process& process) {
    const bool advanced = advances();
    INFO(end_of(process.err()));
    REQUIRE(advanced);
  }

  /// Lets the worker finish the input, stops it, and compares all of the output with the model.
  void require_exact_results(Process& process) {
    const bool complete = completes();
    const int status = process.stop(SIGTERM);
    const chaos::Verdict found = verdict();
    INFO(end_of(process.err()));
    INFO(found.summary());
    CHECK(complete);
    CHECK(status == 0);
    REQUIRE(found.clean());
    REQUIRE(found.right > 0);
  }

  std::string address;
  Lines login;
  millrace::detail::TemporaryDirectory state;
};

/// Requires that the process exits by itself with status 1, and returns its error message.
inline std::string error_of(Process& process) {
  const bool ended = eventually([&] { return !process.running(); });
  const std::string log = process.err();
  INFO(end_of(log));
  REQUIRE(ended);
  CHECK(process.wait() == 1);
  const std::size_t error = ("\n" + log).rfind("\nerror: ");
  REQUIRE(error != std::string::npos);
  return log.substr(error);
}
