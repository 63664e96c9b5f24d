#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "jobs.hpp"

namespace compare {

/// What all trials share.
struct Setup {
  /// Throws unless ./run has passed a broker. If the trials are `measured`, pins the broker and this process to one
  /// core, and keeps another for the engines.
  void prepare(bool measured);

  /// What starts that job in that engine, up to its topics. The id names its group and directory.
  [[nodiscard]] std::vector<std::string> command(const Job& job, const std::string& engine,
                                                 const std::string& id) const;
  /// The same for millrace, with only the flags that it cannot do without.
  [[nodiscard]] std::vector<std::string> default_command(const Job& job, const std::string& id) const;
  [[nodiscard]] std::filesystem::path state_of(const std::string& id) const { return directory / id / "state"; }

  /// At the peers' interval, millrace would be done before its first commit.
  [[nodiscard]] std::chrono::milliseconds own_commit_interval() const { return commit_interval / 5; }

  std::chrono::milliseconds commit_interval{};
  std::chrono::milliseconds warm_up{};
  std::string brokers;
  int broker_pid = 0;
  int proxied_port = 0;             ///< Of the broker's second listener.
  int proxy_port = 0;               ///< Where the broker sends that listener's clients.
  std::filesystem::path directory;  ///< Takes the engines' state and logs.
  std::filesystem::path programs;   ///< Holds millrace's programs and `bare_loop`.
  std::vector<std::string> kafka_streams_command;
  std::vector<std::string> flink_command;
  std::vector<std::string> own_flags;  ///< Further ones for millrace.
  std::optional<int> core;             ///< Where the engines run, if they are pinned.
};

}  // namespace compare
