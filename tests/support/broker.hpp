#pragma once

#include <string>
#include <vector>

#include "support/kafka_node.hpp"

/// A real broker on loopback that belongs to one test. It can be stopped, and started again on the same data.
class Broker {
 public:
  using Listener = KafkaListener;

  /// Starts the broker and waits until it serves. `listeners` are added to a plaintext listener. Each of `settings` is
  /// `NAME=VALUE`.
  explicit Broker(const std::vector<Listener>& listeners = {}, const Lines& settings = {});

  void stop(int signal) { node_.stop(signal); }
  /// Sends the signal without waiting.
  void signal(int signal) { node_.signal(signal); }
  /// Takes the broker off the cluster's list until its next start. It goes on answering, as a fenced broker does.
  void unregister() const;
  /// Starts a stopped broker and waits until it serves.
  void start();

  /// Returns the address of the plaintext listener.
  [[nodiscard]] std::string address() const { return loopback(port_); }
  /// Returns the log of all the broker's runs.
  [[nodiscard]] std::string log() const { return node_.log(); }
  [[nodiscard]] std::filesystem::path data_directory() const { return node_.data_directory(); }

  /// Runs one of Kafka's own tools against the plaintext listener. `name` is the tool's class without the prefix
  /// `org.apache.kafka.tools.`.
  [[nodiscard]] Outcome tool(const std::string& name, const Lines& arguments) const;

 private:
  int port_ = free_port();
  KafkaNode node_;
};

/// Runs Java's `keytool`, and throws if it fails.
void keytool(const Lines& arguments);
