#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "jobs.hpp"

namespace compare {

/// The broker's listener that needs TLS and SCRAM-SHA-512, and how to log in to it.
struct SecureListener {
  std::string address;
  std::string authority;  ///< The path of the certificate that signed the broker's.
  std::string user;
  std::string password;
};

/// The settings that all trials share.
struct Setup {
  /// Throws unless ./run has passed a broker. If the trials are `measured`, pins the broker and this process to one
  /// core, and keeps another for the engines.
  void prepare(bool measured);

  /// Returns the command that starts the job in the engine, without the flags for topics. `id` names the consumer group
  /// and the directory.
  [[nodiscard]] std::vector<std::string> command(const Job& job, const std::string& engine,
                                                 const std::string& id) const;
  /// Returns such a command for millrace with only the required flags, so that everything else has its default.
  [[nodiscard]] std::vector<std::string> default_command(const Job& job, const std::string& id) const;
  [[nodiscard]] std::filesystem::path state_of(const std::string& id) const { return directory / id / "state"; }

  std::chrono::milliseconds commit_interval{};
  std::chrono::milliseconds warm_up{};
  std::string brokers;
  SecureListener secure_listener;
  bool secure = false;  ///< The engines connect to the secure listener. The driver never does.
  int broker_pid = 0;
  int proxied_port = 0;             ///< The port of the broker's second listener.
  int proxy_port = 0;               ///< The port that the broker advertises for that listener.
  std::filesystem::path directory;  ///< Holds the engines' state and logs.
  std::filesystem::path programs;   ///< Holds millrace's programs and `bare_loop`.
  std::vector<std::string> kafka_streams_command;
  std::vector<std::string> flink_command;
  std::vector<std::string> own_flags;  ///< Extra flags for millrace.
  bool has_catch_up_interval = true;   ///< False for a release of millrace that lacks this flag.
  std::optional<int> core;             ///< The core on which the engines run, if they are pinned.
};

}  // namespace compare
