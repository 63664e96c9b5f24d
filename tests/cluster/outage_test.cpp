#include <thread>

#include "cluster/application.hpp"
#include "support/proxy.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace std::chrono_literals;

TEST_CASE("A worker waits out a broker that is away for a minute, says so, and carries on", "[outage]") {
  const int proxied_port = free_port();
  Proxy proxy(proxied_port);
  Broker broker({{.name = "PROXIED", .port = proxied_port, .advertised_port = proxy.port()}});
  Application application(broker, broker.address());
  Process worker(application.worker() + Lines{"--threads", "2"});
  application.require_progress(worker);

  // The delay holds a second worker in its start-up, after it has first reached the cluster.
  proxy.delay("", 300ms, 30s);
  const millrace::detail::TemporaryDirectory other_state;
  Process starting(application.Workload::command("run", loopback(proxy.port())) +
                   Lines{"--state-dir", other_state.path(), "--log-level", "debug"});
  REQUIRE(starting.says("Kafka has answered"));

  application.pause_during([&] {
    broker.stop(SIGKILL);
    std::this_thread::sleep_for(1min);
    CHECK_THAT(worker.err(), ContainsSubstring("Kafka at " + broker.address() + " does not answer; waiting for it") &&
                                 !ContainsSubstring("answers again"));
    REQUIRE(worker.running());
    CAPTURE(end_of(starting.err()));
    REQUIRE(starting.running());
    broker.start();
  });
  application.require_progress(worker);
  CHECK(worker.says("Kafka at " + broker.address() + " answers again"));
  CHECK(starting.says("the start waits for Kafka"));
  CHECK(starting.says("is running as worker"));
  CHECK(starting.stop(SIGTERM) == 0);
  application.require_exact_results(worker);
}
