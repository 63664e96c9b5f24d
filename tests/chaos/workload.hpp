#pragma once

#include <functional>
#include <optional>

#include "chaos/feeder.hpp"
#include "chaos/reader.hpp"
#include "support/cluster.hpp"
#include "support/process.hpp"

namespace chaos {

/// Creates a private set of topics for program.cpp, writes input to them from the start, and checks the output.
class Workload {
 public:
  /// Is called repeatedly during a wait, and may throw to abandon the wait.
  using Watch = std::function<void()>;

  /// `replicas` is the replication factor of the input and the outputs.
  Workload(const std::string& brokers, std::uint64_t seed, Watch watch = [] {}, std::int32_t replicas = 1);

  /// The program's command line, for workers that reach Kafka at `brokers`.
  [[nodiscard]] Lines command(const std::string& verb, const std::string& brokers) const;
  [[nodiscard]] std::string topic(const std::string& name) const { return app_id + "." + name; }

  /// Returns the current event time. No input so far is later.
  [[nodiscard]] std::int64_t event_time() { return feeder_.event_time(); }
  /// Calls the `Watch`, and reads the results that have arrived.
  void poll();

  /// Returns whether results appear for input that is written from now on. That requires every source task to run.
  [[nodiscard]] bool advances(std::chrono::seconds timeout = std::chrono::minutes(1));

  /// Pauses the reader of results while it calls `outage`, which must stop the broker and start it again.
  void pause_during(const std::function<void()>& outage);

  /// Notes that only the upgraded version of the program runs from now on.
  void upgraded() { upgraded_at_ = feeder_.event_time(); }

  /// Ends the input, and returns its number of records.
  std::size_t end_input();
  /// Ends the input and waits for all results. Returns false if a minute passes without a new result.
  [[nodiscard]] bool completes();
  /// Waits for open transactions to end, and compares all output with the model. Call this after the workers have
  /// stopped.
  [[nodiscard]] Verdict verdict();

  Cluster cluster;
  const std::string app_id = cluster.name("pay");

 private:
  std::string create_topics(std::int32_t replicas);

  Watch watch_;
  Feeder feeder_;
  Reader reader_;
  std::optional<std::int64_t> upgraded_at_;
  std::optional<std::size_t> input_size_;
  std::vector<Expected> expected_;
};

}  // namespace chaos
