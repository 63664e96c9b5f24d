#pragma once

#include "catalog/scenario.hpp"

/// A record of topic `a` or `b`.
struct Input {
  std::string topic;
  std::optional<std::string> key;
  Maybe value;
  Number time = 0;
};

/// The operation, settings and input that both engines are given.
struct Trial {
  std::string operation;
  Scenario scenario;
  std::vector<Input> input;
  /// The number of partitions of millrace's topics. In `TopologyTestDriver`, a topic always has one.
  std::int32_t partitions = 1;
};

/// Finds an operation in the catalog, or among those that only this test has. Throws if there is none.
const Operation& operation_named(const std::string& name);

// An answer is the engine's output, formatted by `results_of`. If the input stops the engine, the answer is the single
// line `stops`.

Lines ask_millrace(const Trial& trial);
/// Runs an operation that has no name in any catalog.
Lines ask_millrace(const Trial& trial, const Operation& operation);
/// Runs all trials in one JVM. Throws if the JVM fails.
std::vector<Lines> ask_kafka_streams(const std::vector<Trial>& trials);
/// Does the same in Flink. Its answers have no times, and a table is answered with its final rows.
std::vector<Lines> ask_flink(const std::vector<Trial>& trials);

/// Formats the trial as input for a peer.
std::string script_of(const Trial& trial);
