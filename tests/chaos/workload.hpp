#pragma once

#include <functional>
#include <optional>

#include "chaos/feeder.hpp"
#include "chaos/reader.hpp"
#include "support/cluster.hpp"
#include "support/process.hpp"

namespace chaos {

/// Topics of its own for program.cpp, with input that flows from the start and a judge of what comes out.
class Workload {
 public:
  /// Is called while waiting, and may throw to give up.
  using Watch = std::function<void()>;

  /// `replicas` is for the input and the outputs.
  Workload(const std::string& brokers, std::uint64_t seed, Watch watch = [] {}, std::int32_t replicas = 1);

  /// The program's command line, for workers that reach Kafka at `brokers`.
  [[nodiscard]] Lines command(const std::string& verb, const std::string& brokers) const;
  [[nodiscard]] std::string topic(const std::string& name) const { return app_id + "." + name; }

  /// No input so far has a later time.
  [[nodiscard]] std::int64_t event_time() { return feeder_.event_time(); }
  /// Calls the watch, and takes in the results that have come.
  void poll();

  /// Whether results come out for input that is written from now on. That takes every source task.
  [[nodiscard]] bool advances(std::chrono::seconds timeout = std::chrono::minutes(1));

  /// Calls `outage`, which stops the broker and starts it again.
  void pause_during(const std::function<void()>& outage);

  /// Says that only the second edition runs from now on.
  void upgraded() { upgraded_at_ = feeder_.event_time(); }

  /// Ends the input, and returns how many records that has.
  std::size_t end_input();
  /// Ends the input, and returns whether every result comes before a minute passes without one.
  [[nodiscard]] bool completes();
  /// Once the workers have stopped: waits for open transactions to end, and judges all of the output.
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
