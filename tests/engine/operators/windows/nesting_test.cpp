// Tests which windows may feed which other windows.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/harness.hpp"

namespace nesting {
namespace {

using Catch::Matchers::ContainsSubstring;
using mr::days;
using mr::hopping;
using mr::session;
using mr::sliding;
using mr::tumbling;

std::string refusal(const mr::Topology& topology) {
  try {
    std::ignore = mr::detail::Plan(topology.graph(), {.app_id = "app"});
  } catch (const mr::SetupError& error) {
    return error.what();
  }
  return {};
}

Samples as_samples(const mr::Results<std::string, std::int64_t, true>& counts) {
  return counts.to_stream().map([](const auto& count) { return Sample{count.key, count.start, count.value}; });
}

// The results cross a repartition on their way.
std::string refusal(const mr::Window& inner, const mr::Window& outer) {
  mr::Topology topology;
  windows(as_samples(windows(samples(topology), inner).count("inner")), outer, true).count("outer");
  return refusal(topology);
}

bool nests(const mr::Window& inner, const mr::Window& outer) { return refusal(inner, outer).empty(); }

}  // namespace

TEST_CASE("Tumbling windows and days may feed only windows whose bounds they share") {
  CHECK_THAT(refusal(tumbling(1h), days("Asia/Kolkata")),
             ContainsSubstring("'inner' (tumbling 1h)") && ContainsSubstring("T18:30:00"));
  CHECK(nests(tumbling(1h).offset(30min), days("Asia/Kolkata")));
  CHECK(nests(tumbling(1h), days("Europe/Berlin")));
  CHECK(!nests(tumbling(1h), days("America/Caracas")));
  CHECK(!nests(tumbling(24h), days("Europe/London")));
  CHECK(!nests(days("Europe/London"), tumbling(7 * 24h)));
  CHECK(nests(days("UTC"), tumbling(7 * 24h)));
  CHECK(!nests(days("Europe/London"), days("Europe/Berlin")));
  CHECK(nests(days("Europe/Paris"), days("Europe/Berlin")));

  CHECK(nests(tumbling(1min), tumbling(1h)));
  CHECK(nests(tumbling(1h), tumbling(1h)));
  CHECK(!nests(tumbling(7min), tumbling(1h)));
  CHECK(!nests(tumbling(1h), tumbling(1h).offset(1min)));
  CHECK(!nests(tumbling(1h), tumbling(1min)));
  CHECK(nests(tumbling(1min), hopping(1h, 5min)));
  CHECK(!nests(tumbling(2min), hopping(1h, 5min)));
  CHECK(!nests(tumbling(2min), hopping(5min, 2min)));
}

TEST_CASE("Windows that overlap or follow their records may feed any others, and be fed by any") {
  for (const mr::Window& inner : {hopping(5min, 1min), session(5min), sliding(5min)}) {
    for (const mr::Window& outer : {tumbling(1h), hopping(1h, 5min), days("UTC"), sliding(1h), session(1h)})
      CHECK(nests(inner, outer));
  }
  CHECK(nests(tumbling(7min), session(1h)));
  CHECK(nests(tumbling(7min), sliding(1h)));
}

TEST_CASE("Results that are assigned by their ends count wholly where they end") {
  mr::Topology topology;
  const auto sevens = windows(samples(topology), tumbling(7ms)).count("sevens").assign_by_end();
  windows(as_samples(sevens), tumbling(10ms)).sum("sums", &Sample::amount).to("out");
  Harness harness(topology);
  for (const int time : {1, 8, 12}) harness.put("A", time);
  harness.replay();
  CHECK(harness.results() == Lines{"A[0,10)=1", "A[10,20)=2"});
}

TEST_CASE("Results that a stream only looks up do not feed its windows") {
  mr::Topology topology;
  const Samples stream = samples(topology);
  const auto hours = as_samples(windows(stream, tumbling(1h)).count("hours")).to_table("last-hour");
  const auto left = [](const Sample& sample, const auto&) { return sample; };
  windows(stream.join("joined", hours, left), tumbling(1min)).count("minutes");
  windows(stream.join_as_of("asked", hours, 1h, &Sample::time, left), tumbling(1min)).count("questions");
  CHECK(refusal(topology).empty());
}

}  // namespace nesting
