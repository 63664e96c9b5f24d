#include <csignal>
#include <thread>

#include <catch2/catch_test_macros.hpp>
#include <sys/resource.h>

#include <millrace/connectors/kafka/client/broker_monitor.hpp>
#include <millrace/engine/io/clock.hpp>

#include "support/broker.hpp"
#include "support/partition_readings.hpp"
#include "support/process.hpp"

namespace kafka = millrace::detail::kafka;

TEST_CASE("The monitor outlives a cluster that lists no broker, hears it again, and does not spin while it is down") {
  const CapturedLog log;
  Broker broker;
  const millrace::detail::KafkaSettings settings{.brokers = broker.address()};
  const kafka::BrokerMonitor monitor(settings, "app");
  const auto hears_again = [](const kafka::BrokerMonitor& listener) {
    return eventually([&, since = millrace::detail::SystemClock().now()] { return listener.heard_at() > since; });
  };
  REQUIRE(hears_again(monitor));

  // Once librdkafka has had the empty list, it may have no broker left to ask. The monitor must then say so.
  broker.unregister();
  CHECK(eventually([&, since = millrace::detail::SystemClock().now()] {
    return monitor.heard_at() > since || log.has("does not answer");
  }));

  broker.stop(SIGKILL);
  broker.start();
  REQUIRE(hears_again(monitor));

  // Each attempt to connect wakes a few threads. Without a pause between attempts, there are tens of thousands.
  const auto wake_ups = [] {
    rusage usage{};
    ::getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw;
  };
  broker.stop(SIGKILL);
  const auto before = wake_ups();
  std::this_thread::sleep_for(std::chrono::seconds(3));
  CHECK(wake_ups() - before < 5000);
}
