#include <millrace/app/testing/test_rig.hpp>

#include "support/driving.hpp"

namespace {

void pipe_letters(mr::TestDriver& driver) {
  for (int index = 0; index < 30; ++index) {
    driver.input<Text>("in").pipe("k", Text(1, static_cast<char>('a' + index % 26)), at(index, index % 3));
  }
}

}  // namespace

TEST_CASE("find_difference finds logic that depends on the order of partitions, and passes it once it is ordered") {
  const auto topology_for = [](bool ordered) {
    mr::Topology topology;
    const auto grouped = topology.stream<Text>("in", timed()).group_by([](const Text&) { return 0; });
    (ordered ? grouped.in_time_order() : grouped).reduce("letters", std::plus()).to("out");
    return topology;
  };
  CHECK_THAT(mr::find_difference(topology_for(false), pipe_letters),
             ContainsSubstring(".seed = ") && ContainsSubstring("topic 'out'"));
  CHECK(mr::find_difference(topology_for(true), pipe_letters).empty());
}

TEST_CASE("find_difference finds state that is kept outside stores") {
  mr::Topology topology;
  int outside = 0;
  topology.stream<Text>("in").map([&](const Text&) { return ++outside; }).to("out");
  const auto script = [&](mr::TestDriver& driver) {
    outside = 0;
    for (int index = 0; index < 30; ++index) driver.input<Text>("in").pipe("k", "");
  };
  CHECK_THAT(mr::find_difference(topology, script, {.partitions = 1}), ContainsSubstring("results are missing"));
}

TEST_CASE("Faults leave a topology of many tasks time to come to rest") {
  mr::Topology topology;
  const auto rows = topology.table<Text>("in");
  for (const Text name : {"one", "two", "three"}) rows.join(name, rows, std::identity(), pair_text).to(name);
  int most = 0;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    mr::detail::TestRig rig(topology.graph(), {.partitions = 3, .seed = seed, .crashes = true});
    int lost = 0;
    rig.log().on_moment = [&lost, plant = rig.log().on_moment](auto moment) {
      ++lost;
      plant(moment);
      --lost;
    };
    rig.run_until_idle();
    most = std::max(most, lost);
  }
  CHECK(most > 0);
  CHECK(most <= 8);
}

TEST_CASE("A topology may feed itself through a topic") {
  mr::Topology topology;
  topology.stream<Text>("in")
      .filter([](const Text& text) { return !text.empty(); })
      .map_values([](const Text& text) { return text.substr(1); })
      .to("in");
  mr::TestDriver driver(topology);
  driver.input<Text>("in").pipe("k", "ab", at(1));
  CHECK(taken(driver, "in") == Lines{"k=ab@1", "k=b@1", "k=@1"});
}

TEST_CASE("A seed gives the same interleaving every time, and seeds differ") {
  mr::Topology topology;
  topology.stream<Text>("in").to("out");
  const auto order = [&](std::uint64_t seed) {
    mr::TestDriver driver(topology, {.partitions = 3, .seed = seed});
    pipe_letters(driver);
    return taken(driver);
  };
  CHECK(order(1) == order(1));
  CHECK(order(1) != order(2));
  CHECK(in_order(order(1)) == in_order(order(2)));
}

TEST_CASE("The driver names what is asked of it wrongly") {
  mr::Topology topology;
  topology.stream<int>("in").group_by_key().count("counts").to("out");
  mr::TestDriver driver(topology);
  CHECK_THROWS_WITH(driver.input<Text>("in"), ContainsSubstring("other types"));
  CHECK_THROWS_WITH(driver.read<Text>("typo"), ContainsSubstring("does not write 'typo'. It writes: out"));
  CHECK_THROWS_WITH(driver.store<int>("counts"), ContainsSubstring("holds count of i64"));
  CHECK_THROWS_WITH(driver.store<int>("typo"), ContainsSubstring("are: counts"));
  CHECK_THROWS_WITH(driver.input<int>("in").pipe("k", 1, at(0, 1)), ContainsSubstring("no partition 1"));
  driver.pipe_bytes("in", "k", "{");
  CHECK_THROWS_WITH(driver.read<Text>("out"), ContainsSubstring("bad record at topic in, partition 0, offset 0"));
}
