#include "support/broker.hpp"

#include <stdexcept>

namespace {

Lines broker_arguments(int port, std::vector<KafkaListener> listeners) {
  const int controller_port = free_port();
  listeners.insert(listeners.begin(),
                   {{.name = "PLAINTEXT", .port = port}, {.name = "CONTROLLER", .port = controller_port}});
  // A killed broker can rejoin only after its session with the controller has expired, so the session is short.
  const Lines quick_return{"broker.session.timeout.ms=2000", "broker.heartbeat.interval.ms=200"};
  return Lines{std::to_string(port), std::to_string(controller_port)} + listener_settings(listeners) + quick_return;
}

}  // namespace

Broker::Broker(const std::vector<Listener>& listeners, const Lines& settings)
    : node_("broker", broker_arguments(port_, listeners) + settings) {
  start();
}

void Broker::start() {
  node_.launch();
  node_.await();
}

void Broker::unregister() const {
  const Outcome outcome = run({MILLRACE_KAFKA_SCRIPT, "tool", "org.apache.kafka.tools.ClusterTool", "unregister",
                               "--bootstrap-server", address(), "--id", "1"});
  if (outcome.status != 0) throw std::runtime_error("cannot unregister the broker: " + outcome.out + outcome.err);
}

Outcome Broker::tool(const std::string& name, const Lines& arguments) const {
  return kafka_tool("tool", name, address(), arguments);
}

void keytool(const Lines& arguments) {
  const Outcome outcome = run(Lines{MILLRACE_KAFKA_SCRIPT, "keytool"} + arguments);
  if (outcome.status != 0) throw std::runtime_error("keytool failed: " + outcome.out + outcome.err);
}
