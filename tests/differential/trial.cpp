#include "differential/trial.hpp"

#include <catch2/catch_message.hpp>

#include <millrace/test_driver.hpp>

#include "catalog/operator_job.hpp"

Lines ask_millrace(const Trial& trial) { return ask_millrace(trial, operation_named(trial.operation)); }

Lines ask_millrace(const Trial& trial, const Operation& operation) {
  mr::Topology topology;
  operation.build(trial.scenario, topology);
  mr::TestDriver driver(topology, {.partitions = trial.partitions});
  for (const auto& [topic, key, value, time] : trial.input) {
    driver.pipe_bytes(topic, key, value ? std::optional(text_of(value)) : std::nullopt,
                      {.time = mr::detail::time_at(time)});
  }
  try {
    driver.end_input();
  } catch (const mr::Error& error) {
    UNSCOPED_INFO(error.what());
    return {"stops"};
  }
  std::vector<mr::detail::MemoryLog::Stored> out;
  for (const auto& record : driver.read<std::string>("out")) {
    auto& stored = out.emplace_back();
    stored.key = record.key;
    stored.value = record.value;
    stored.timestamp = record.time;
  }
  return results_of(operation, out);
}
