#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/process.hpp"
#include "support/socket.hpp"

/// A real broker of a test's own, on loopback, which can be stopped and started again on its data.
class Broker {
 public:
  struct Listener {
    std::string name;
    std::string protocol = "PLAINTEXT";
    int port = free_port();
    /// Where its clients are sent instead, such as to a proxy.
    std::optional<int> advertised_port;
  };

  /// Returns once it serves. `listeners` come beside a plain one, and `settings` are `NAME=VALUE`.
  explicit Broker(const std::vector<Listener>& listeners = {}, const Lines& settings = {});

  void stop(int signal);
  /// Does not wait.
  void signal(int signal) const { process_->signal(signal); }
  /// Returns once it serves again.
  void start();

  /// Of the plain listener.
  [[nodiscard]] std::string address() const { return loopback(port_); }
  /// Of all its runs.
  [[nodiscard]] std::string log() const { return earlier_log_ + (process_ ? process_->err() : ""); }

  /// Runs one of Kafka's own tools against the plain listener. `name` is its class, less `org.apache.kafka.tools.`.
  [[nodiscard]] Outcome tool(const std::string& name, const Lines& arguments) const;

 private:
  millrace::detail::TemporaryDirectory directory_;
  int port_ = free_port();
  Lines command_;
  std::string earlier_log_;
  std::optional<Process> process_;
};

/// Runs Java's `keytool`, and throws if it fails.
void keytool(const Lines& arguments);
