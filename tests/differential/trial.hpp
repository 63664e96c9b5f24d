#pragma once

#include "catalog/scenario.hpp"

/// A record of topic `a` or `b`.
struct Input {
  std::string topic;
  std::optional<std::string> key;
  Maybe value;
  Number time = 0;
};

/// What both engines are given.
struct Trial {
  std::string operation;
  Scenario scenario;
  std::vector<Input> input;
  /// Of millrace's topics. Those of `TopologyTestDriver` have one.
  std::int32_t partitions = 1;
};

/// One of the catalog, or of those that only this test has. Throws if there is none.
const Operation& operation_named(const std::string& name);

// An answer is the output as `results_of` spells it, or the one line `stops` if the input stops the engine.

Lines ask_millrace(const Trial& trial);
/// Starts one JVM for all. Throws if that fails.
std::vector<Lines> ask_kafka_streams(const std::vector<Trial>& trials);

/// The trial as Kafka Streams' side reads it.
std::string script_of(const Trial& trial);
