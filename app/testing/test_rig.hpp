#pragma once

#include <optional>
#include <random>
#include <string>
#include <vector>

#include <millrace/app/testing/test_options.hpp>
#include <millrace/codec/text/text_rules.hpp>
#include <millrace/connectors/memory/memory_backends.hpp>
#include <millrace/connectors/memory/memory_member.hpp>
#include <millrace/engine/query/snapshot_registry.hpp>
#include <millrace/engine/runtime/worker.hpp>

namespace millrace::detail {

/// The part of `TestDriver` that runs the engine, kept apart so that the driver's header need not include the runtime.
/// It runs a real worker on a log, state backends and a clock in memory, and injects the faults that the seed chooses.
class TestRig final : public Clock {
 public:
  TestRig(const Graph& graph, const TestOptions& options);

  [[nodiscard]] Time now() const override { return now_; }
  void move_clock(Duration by) { now_ += by; }

  /// With a seed, sometimes takes a few steps, so that processing is interleaved with piping. Without a seed, does
  /// nothing.
  void take_random_steps();
  /// Processes and commits until nothing is left to do.
  void run_until_idle();
  /// Kills the worker. The next step starts a new one.
  void crash(bool lose_disk);

  /// Lets all work finish, and then calls `use` with the committed state of each task of the sub-topology.
  void for_each_task(const Subtopology& subtopology, const std::function<void(const TaskSnapshot&)>& use);

  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] MemoryLog& log() { return log_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  template <class Work>
  void run(const Work& work);
  Worker& worker();
  bool random_step();
  bool one_in(std::uint64_t chances) { return randomizing_ && random_() % chances == 0; }
  bool should_inject_fault(std::uint64_t chances);

  TestOptions options_;
  Time now_;
  Plan plan_;
  TextRules rules_;
  MemoryLog log_{*this};
  MemoryGroup group_;
  MemoryBackends backends_;
  std::mt19937_64 random_;
  /// True while batch sizes, commits and faults are chosen at random.
  bool randomizing_ = false;
  int faults_left_ = 0;
  std::vector<std::string> warnings_;
  std::optional<MemoryMember> member_;
  std::optional<Environment> environment_;
  std::optional<Worker> worker_;
};

}  // namespace millrace::detail
