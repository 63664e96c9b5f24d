#include "support/broker.hpp"

#include <stdexcept>

#include <fmt/format.h>

using namespace std::chrono_literals;

Broker::Broker(const std::vector<Listener>& listeners, const Lines& settings) {
  const int controller_port = free_port();
  std::string bound = fmt::format("listeners=PLAINTEXT://{},CONTROLLER://{}", address(), loopback(controller_port));
  std::string advertised = "advertised.listeners=PLAINTEXT://" + address();
  std::string protocols = "listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT";
  for (const Listener& listener : listeners) {
    bound += fmt::format(",{}://{}", listener.name, loopback(listener.port));
    advertised += fmt::format(",{}://{}", listener.name, loopback(listener.advertised_port.value_or(listener.port)));
    protocols += fmt::format(",{}:{}", listener.name, listener.protocol);
  }
  // A killed broker is let back in only once its session with the controller has run out.
  const Lines quick_return{"broker.session.timeout.ms=2000", "broker.heartbeat.interval.ms=200"};
  command_ = Lines{MILLRACE_KAFKA_SCRIPT, "broker", directory_.path(), std::to_string(port_),
                   std::to_string(controller_port)} +
             Lines{bound, advertised, protocols} + quick_return + settings;
  start();
}

void Broker::stop(int signal) {
  process_->stop(signal);
  earlier_log_ = log();
  process_.reset();
}

void Broker::start() {
  process_.emplace(command_);
  const auto serves = [&] { return process_->err().find("Kafka Server started") != std::string::npos; };
  eventually([&] { return serves() || !process_->running(); }, 3min);
  if (!serves()) throw std::runtime_error("Kafka did not start:\n" + process_->err());
}

Outcome Broker::tool(const std::string& name, const Lines& arguments) const {
  return run(Lines{MILLRACE_KAFKA_SCRIPT, "tool", "org.apache.kafka.tools." + name, "--bootstrap-server", address()} +
             arguments);
}

void keytool(const Lines& arguments) {
  const Outcome outcome = run(Lines{MILLRACE_KAFKA_SCRIPT, "keytool"} + arguments);
  if (outcome.status != 0) throw std::runtime_error("keytool failed: " + outcome.out + outcome.err);
}
