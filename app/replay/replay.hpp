#pragma once

#include <chrono>
#include <optional>
#include <string>

#include <millrace/app/cli/stop_signal.hpp>
#include <millrace/app/replay/replay_report.hpp>
#include <millrace/app/replay/replay_topics.hpp>
#include <millrace/engine/runtime/worker.hpp>
#include <millrace/engine/source/decode_pool.hpp>
#include <millrace/state/rocks_backends.hpp>

namespace millrace::detail {

/// `replay` and `bench` run a topology over a bounded input, and must leave the live application alone. This class owns
/// the worker for that and everything it needs. The worker has temporary state, and no consumer group, transaction or
/// changelog.
class Replay {
 public:
  /// Takes results in place of files and Kafka. The results of all other topics are dropped.
  struct Capture {
    ReplayTopics::Captured topics;
    OperatorSettings operators;
  };

  /// `capture` must outlive this object.
  Replay(const Plan& plan, const Settings& settings, const Capture* capture = nullptr);

  /// Processes the whole input and finishes the outputs. Returns 0, or the number of the signal that interrupted it.
  int run(bool show_progress);

  [[nodiscard]] const Counters& counters() const { return worker_.counters(); }
  [[nodiscard]] std::string summary() const;

 private:
  void prepare_schemas(const Settings& settings);
  void drive(bool show_progress);

  TextRules rules_;
  StopSignal stop_;
  /// Declared before `topics_`, so that the clock is read before any partition's end offset is looked up.
  Time opened_at_ = SystemClock().now();
  ReplayTopics topics_;
  RocksBackends backends_;
  SystemClock clock_;
  std::optional<DecodePool> decode_pool_;
  Environment environment_;
  std::optional<ReplayReport> report_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  Worker worker_{environment_};
};

}  // namespace millrace::detail
