#include <thread>

#include "cluster/application.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace std::chrono_literals;

TEST_CASE("A worker waits out a broker that is away for a minute, says so, and carries on", "[outage]") {
  Broker broker;
  Application application(broker, broker.address());
  Process worker(application.worker() + Lines{"--threads", "2"});
  application.require_progress(worker);

  application.sit_out([&] {
    broker.stop(SIGKILL);
    std::this_thread::sleep_for(1min);
    CHECK_THAT(worker.err(), ContainsSubstring("Kafka at " + broker.address() + " does not answer; waiting for it") &&
                                 !ContainsSubstring("answers again"));
    REQUIRE(worker.running());
    broker.start();
  });
  application.require_progress(worker);
  CHECK(worker.says("Kafka at " + broker.address() + " answers again"));
  application.require_exact_results(worker);
}
