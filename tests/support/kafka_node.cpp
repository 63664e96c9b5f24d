#include "support/kafka_node.hpp"

#include <csignal>
#include <stdexcept>

#include <fmt/ranges.h>

using namespace std::chrono_literals;

Lines listener_settings(const std::vector<KafkaListener>& listeners) {
  Lines bound;
  Lines advertised;
  Lines protocols{"CONTROLLER:PLAINTEXT"};
  for (const KafkaListener& listener : listeners) {
    bound.push_back(fmt::format("{}://{}", listener.name, loopback(listener.port)));
    if (listener.name == "CONTROLLER") continue;
    const int port = listener.advertised_port.value_or(listener.port);
    advertised.push_back(fmt::format("{}://{}", listener.name, loopback(port)));
    protocols.push_back(fmt::format("{}:{}", listener.name, listener.protocol));
  }
  return {fmt::format("listeners={}", fmt::join(bound, ",")),
          fmt::format("advertised.listeners={}", fmt::join(advertised, ",")),
          fmt::format("listener.security.protocol.map={}", fmt::join(protocols, ","))};
}

KafkaNode::KafkaNode(const std::string& mode, const Lines& arguments)
    : command_(Lines{MILLRACE_KAFKA_SCRIPT, mode, directory_.path()} + arguments) {}

void KafkaNode::launch() {
  if (process_) throw std::logic_error("this Kafka node has been started already");
  process_.emplace(command_);
}

void KafkaNode::await() {
  const auto has_started = [&] {
    started_ = started_ || process().err().find("Kafka Server started") != std::string::npos;
    return started_;
  };
  eventually([&] { return has_started() || !process().running(); }, 3min);
  if (!has_started()) throw std::runtime_error("Kafka did not start:\n" + process().err());
}

void KafkaNode::stop(int signal) {
  process().signal(signal);
  process().stop(SIGCONT);
  earlier_log_ = log();
  process_.reset();
  started_ = false;
  frozen_ = false;
}

void KafkaNode::signal(int signal) {
  process().signal(signal);
  if (signal == SIGSTOP || signal == SIGCONT) frozen_ = signal == SIGSTOP;
}

void KafkaNode::wipe() {
  if (process_) throw std::logic_error("a Kafka node must be stopped before it is wiped");
  std::filesystem::remove_all(directory_.path() / "data");
}

Process& KafkaNode::process() {
  if (!process_) throw std::logic_error("this Kafka node is stopped");
  return *process_;
}

Outcome kafka_tool(const std::string& mode, const std::string& name, const std::string& brokers, const Lines& arguments,
                   std::string_view input) {
  return run(
      Lines{MILLRACE_KAFKA_SCRIPT, mode, "org.apache.kafka.tools." + name, "--bootstrap-server", brokers} + arguments,
      input);
}
