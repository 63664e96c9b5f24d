#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "orders.hpp"
#include "report.hpp"

namespace compare {

/// What all trials share.
struct Setup {
  std::string brokers;
  std::filesystem::path directory;        ///< Takes the engines' state and logs.
  std::filesystem::path programs;         ///< Holds `yardstick`, `join_yardstick` and `bare_loop`.
  std::vector<std::string> peer_command;  ///< Starts the Kafka Streams program.
  std::optional<int> core;                ///< Where the engines run, if they are pinned.
  std::chrono::milliseconds commit_interval{};
  std::chrono::milliseconds warm_up{};
};

/// Runs one engine on one job from empty state, and throws unless its results are exactly the model's.
/// The id names its group, topics and directory, and must not have been used on this broker.
Cost run_trial(const Setup& setup, const Input& input, const std::string& engine, const std::string& job,
               const std::string& id);

}  // namespace compare
