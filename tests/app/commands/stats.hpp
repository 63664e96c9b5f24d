#pragma once

#include <fmt/format.h>

#include <millrace/codec/json/json_value.hpp>

#include "support/cluster.hpp"
#include "support/process.hpp"

/// Runs window_stats on topics of its own.
struct Stats {
  explicit Stats(std::int32_t partitions = 1, const std::string& brokers = test_brokers())
      : cluster(brokers), source(cluster.create("events", partitions)) {}

  [[nodiscard]] Lines command(const std::string& verb) const {
    return {"window_stats", verb,   "--brokers",    cluster.settings.brokers,
            "--source",     source, "--sink",       sink,
            "--app-id",     app_id, "--key-field",  "k",
            "--max-delay",  "0s",   "--time-field", "t"};
  }
  [[nodiscard]] Lines worker(const std::string& idle_timeout = "never",
                             const std::string& window = "tumbling:10ms") const {
    return command("run") +
           Lines{"--state-dir", state.path(), "--create-topics", "--idle-timeout", idle_timeout, "--window", window};
  }
  /// Returns the command line for another command, with the worker's flags.
  [[nodiscard]] Lines tool(const std::string& verb, const std::string& window = "tumbling:10ms") const {
    Lines words = worker("never", window);
    words[1] = verb;
    return words;
  }
  void put(const std::string& key, std::int64_t time, std::int32_t partition = 0) const {
    cluster.produce(source, {{.value = fmt::format(R"({{"k":"{}","t":{}}})", key, time), .partition = partition}});
  }
  Lines counts() {
    Lines lines;
    for (const std::string& value : cluster.values(sink)) {
      const auto result = millrace::Json::parse(value);
      lines.push_back(result["key"].text() + "=" + result["value.count"].text());
    }
    return lines;
  }

  Cluster cluster;
  millrace::detail::TemporaryDirectory state;
  std::string source;
  std::string sink = cluster.create("stats", 1);
  std::string app_id = cluster.name("app");
};
