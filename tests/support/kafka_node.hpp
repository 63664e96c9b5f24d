#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/process.hpp"
#include "support/socket.hpp"

struct KafkaListener {
  std::string name;
  std::string protocol = "PLAINTEXT";
  int port = free_port();
  /// The port that clients are told to use instead of `port`, such as a proxy's port.
  std::optional<int> advertised_port;
};

/// Returns the settings that give a broker these listeners. A listener named CONTROLLER is not advertised.
Lines listener_settings(const std::vector<KafkaListener>& listeners);

/// One Kafka server and its data directory, across all its restarts.
class KafkaNode {
 public:
  /// Does not start the server. `mode` and `arguments` are the arguments of run_kafka.sh before and after the
  /// directory.
  KafkaNode(const std::string& mode, const Lines& arguments);

  /// Starts the server without waiting.
  void launch();
  /// Waits until the server is serving. Throws if it fails to start.
  void await();
  /// Sends the signal and waits until the server has ended, even if it was frozen.
  void stop(int signal);
  /// Sends the signal without waiting.
  void signal(int signal);
  /// Deletes the server's data. The server must be stopped.
  void wipe();

  /// Whether `await` has returned, and the server is now neither stopped nor frozen.
  [[nodiscard]] bool serves() const { return started_ && !frozen_; }
  /// Returns the log of all the server's runs.
  [[nodiscard]] std::string log() const { return earlier_log_ + (process_ ? process_->err() : ""); }
  [[nodiscard]] std::filesystem::path data_directory() const { return directory_.path() / "data"; }

 private:
  Process& process();

  millrace::detail::TemporaryDirectory directory_;
  Lines command_;
  std::string earlier_log_;
  std::optional<Process> process_;
  bool started_ = false;
  bool frozen_ = false;
};

/// Runs one of Kafka's own tools. `mode` is the first argument of run_kafka.sh. `name` is the tool's class without the
/// prefix `org.apache.kafka.tools.`.
Outcome kafka_tool(const std::string& mode, const std::string& name, const std::string& brokers, const Lines& arguments,
                   std::string_view input = "");
