#pragma once

#include <string>
#include <vector>

#include "support/kafka_node.hpp"

/// A real broker of a test's own, on loopback, which can be stopped and started again on its data.
class Broker {
 public:
  using Listener = KafkaListener;

  /// Returns once it serves. `listeners` come beside a plain one, and `settings` are `NAME=VALUE`.
  explicit Broker(const std::vector<Listener>& listeners = {}, const Lines& settings = {});

  void stop(int signal) { node_.stop(signal); }
  /// Does not wait.
  void signal(int signal) { node_.signal(signal); }
  /// Returns once it serves again.
  void start();

  /// Of the plain listener.
  [[nodiscard]] std::string address() const { return loopback(port_); }
  /// Of all its runs.
  [[nodiscard]] std::string log() const { return node_.log(); }

  /// Runs one of Kafka's own tools against the plain listener. `name` is its class, less `org.apache.kafka.tools.`.
  [[nodiscard]] Outcome tool(const std::string& name, const Lines& arguments) const;

 private:
  int port_ = free_port();
  KafkaNode node_;
};

/// Runs Java's `keytool`, and throws if it fails.
void keytool(const Lines& arguments);
