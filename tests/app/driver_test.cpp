#include "app/driving.hpp"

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
  CHECK_THROWS_WITH(driver.read<Text>("typo"), ContainsSubstring("does not write 'typo', but: out"));
  CHECK_THROWS_WITH(driver.store<int>("counts"), ContainsSubstring("holds count of i64"));
  CHECK_THROWS_WITH(driver.store<int>("typo"), ContainsSubstring("but: counts"));
  CHECK_THROWS_WITH(driver.input<int>("in").pipe("k", 1, at(0, 1)), ContainsSubstring("no partition 1"));
  driver.pipe_bytes("in", "k", "{");
  CHECK_THROWS_WITH(driver.read<Text>("out"), ContainsSubstring("bad record at topic in, partition 0, offset 0"));
}
