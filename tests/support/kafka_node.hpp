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
  /// Where its clients are sent instead, such as to a proxy.
  std::optional<int> advertised_port;
};

/// The settings that give a broker these listeners. It does not advertise one that is named CONTROLLER.
Lines listener_settings(const std::vector<KafkaListener>& listeners);

/// One Kafka server process with its data directory, through all its runs.
class KafkaNode {
 public:
  /// Does not start it. `mode` and `arguments` are the words for run_kafka.sh before and after the directory.
  KafkaNode(const std::string& mode, const Lines& arguments);

  /// Starts it, and does not wait.
  void launch();
  /// Returns once it serves, and throws if it does not come to.
  void await();
  /// Returns once it has ended, even if it was frozen.
  void stop(int signal);
  /// Does not wait.
  void signal(int signal);
  /// Deletes its data. It must be stopped.
  void wipe();

  /// Whether `await` has returned, and it has been neither stopped nor left frozen since.
  [[nodiscard]] bool serves() const { return started_ && !frozen_; }
  /// Of all its runs.
  [[nodiscard]] std::string log() const { return earlier_log_ + (process_ ? process_->err() : ""); }

 private:
  Process& process();

  millrace::detail::TemporaryDirectory directory_;
  Lines command_;
  std::string earlier_log_;
  std::optional<Process> process_;
  bool started_ = false;
  bool frozen_ = false;
};

/// Runs one of Kafka's own tools. `mode` is for run_kafka.sh, and `name` is a class less `org.apache.kafka.tools.`.
Outcome kafka_tool(const std::string& mode, const std::string& name, const std::string& brokers,
                   const Lines& arguments);
