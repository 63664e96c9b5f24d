#include "support/driving.hpp"

TEST_CASE("A left record whose partner comes behind a later right record gives the pair alone") {
  mr::Topology topology;
  topology.stream<Text>("left", timed(20))
      .left_join("pairs", topology.stream<Text>("right", timed(20)), mr::within(10ms), pair_text)
      .to("out");
  mr::TestDriver driver(topology);
  driver.input<Text>("right").pipe("x", "r1", at(25));
  driver.input<Text>("left").pipe("k", "l", at(10));
  CHECK(taken(driver).empty());
  driver.input<Text>("right").pipe("k", "r2", at(12));
  driver.end_input();
  CHECK(taken(driver) == Lines{"k=l+r2@12"});
}

TEST_CASE("A left record without a partner comes out once the watermark is past its bound, or the input ends") {
  mr::Topology topology;
  topology.stream<Text>("left", timed())
      .left_join("pairs", topology.stream<Text>("right", timed()), mr::within(10ms), pair_text)
      .to("out");
  mr::TestDriver driver(topology);
  driver.input<Text>("left").pipe("a", "l", at(0));
  driver.advance_watermark(ms(10));
  CHECK(taken(driver).empty());
  SECTION("watermark") { driver.advance_watermark(ms(11)); }
  SECTION("end") { driver.end_input(); }
  CHECK(taken(driver) == Lines{"a=l+-@0"});
}

TEST_CASE("The unpaired records of an outer join are in time for a window after it") {
  mr::Topology topology;
  topology.stream<Text>("left", timed())
      .outer_join("pairs", topology.stream<Text>("right", timed()), {.before = 30ms, .after = 5ms}, pair_text)
      .window_all(mr::tumbling(10ms))
      .count("counts")
      .to_stream()
      .map([](const auto& count) { return count.value; })
      .to("out");
  mr::TestDriver driver(topology);
  driver.input<Text>("left").pipe("a", "l", at(1));
  driver.input<Text>("right").pipe("b", "r", at(2));
  driver.advance_watermark(ms(25));
  CHECK(taken(driver).empty());
  driver.advance_watermark(ms(40));
  CHECK(taken(driver) == Lines{"=2@9"});
}

TEST_CASE("A stream record waits for a slow table, and sees the row of its time") {
  mr::Topology topology;
  topology.stream<Text>("stream", timed()).join("joined", topology.table<Text>("table", timed()), pair_text).to("out");
  mr::TestDriver driver(topology);
  const auto table = driver.input<Text>("table");
  for (const int time : {5, 10, 12}) driver.input<Text>("stream").pipe("k", "s", at(time));
  table.pipe("k", "v1", at(1));
  CHECK(taken(driver).empty());
  table.pipe("k", "v2", at(10));
  CHECK(taken(driver) == Lines{"k=s+v1@5"});
  driver.advance_watermark("table", ms(13));
  CHECK(taken(driver) == Lines{"k=s+v2@10", "k=s+v2@12"});
}

TEST_CASE("A table's last offset wins, whatever its time") {
  mr::Topology topology;
  topology.stream<Text>("stream", timed())
      .left_join("joined", topology.table<Text>("table", timed(100)), pair_text)
      .to("out");
  mr::TestDriver driver(topology);
  driver.input<Text>("table").pipe("k", "v1", at(10));
  driver.input<Text>("table").erase("k", at(8));
  driver.input<Text>("stream").pipe("k", "s", at(20));
  driver.end_input();
  CHECK(taken(driver) == Lines{"k=s+-@20"});
}

TEST_CASE("A quiet table holds a stream back for a second") {
  mr::Topology topology;
  topology.stream<Text>("stream", timed())
      .join("joined", topology.table<Text>("table", {.max_delay = 0ms}), pair_text)
      .to("out");
  mr::TestDriver driver(topology, {.now = ms(100)});
  driver.input<Text>("table").pipe("k", "v", at(1));
  driver.input<Text>("stream").pipe("k", "s", at(100));
  driver.advance_clock(1000ms);
  CHECK(taken(driver).empty());
  driver.advance_clock(1ms);
  CHECK(taken(driver) == Lines{"k=s+v@100"});
}

TEST_CASE("An aggregate that feeds a join counts in time order") {
  mr::Topology topology;
  const auto counts = topology.stream<Text>("counted", timed(100))
                          .group_by([](const Text& key, const Text&) { return key; })
                          .count("counts");
  topology.stream<Text>("stream", timed(100))
      .join("joined", counts, [](const Text&, std::int64_t count) { return count; })
      .to("out");
  const auto script = [](mr::TestDriver& driver) {
    driver.input<Text>("counted").pipe("z", "", at(9, 0));
    driver.input<Text>("counted").pipe("k", "", at(1, 0));
    driver.input<Text>("counted").pipe("k", "", at(2, 1));
    driver.input<Text>("stream").pipe("k", "", at(20));
    driver.end_input();
    CHECK(taken(driver) == Lines{"k=2@20"});
  };
  CHECK(mr::find_difference(topology, script, {.partitions = 2}, 20).empty());
}

TEST_CASE("A foreign key that points to a row, to nothing and back gives a row, a delete and a row") {
  mr::Topology topology;
  topology.table<Text>("left").join("joined", topology.table<Text>("right"), std::identity(), pair_text).to("out");
  mr::TestDriver driver(topology, {.partitions = 3});
  driver.input<Text>("right").pipe("f", "F", at(0));
  CHECK(taken(driver).empty());
  driver.input<Text>("left").pipe("a", "f", at(1));
  CHECK(taken(driver) == Lines{"a=f+F@1"});
  driver.input<Text>("left").pipe("a", "nothing", at(2));
  CHECK(taken(driver) == Lines{"a=-@2"});
  driver.input<Text>("left").pipe("a", "f", at(3));
  CHECK(taken(driver) == Lines{"a=f+F@3"});
}

TEST_CASE("A change to a row reaches all that refer to it, across crashes") {
  mr::Topology topology;
  topology.table<Text>("left").join("joined", topology.table<Text>("right"), std::identity(), pair_text).to("out");
  TextRows expected;
  for (int row = 0; row < 300; ++row) expected[std::to_string(row)] = "f+new";
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    mr::TestDriver driver(topology, {.partitions = 2, .seed = seed, .crashes = true});
    for (const auto& [key, value] : expected) driver.input<Text>("left").pipe(key, "f");
    CHECK(driver.table<Text>("out").empty());
    driver.input<Text>("right").pipe("f", "old");
    driver.input<Text>("right").pipe("f", "new");
    CHECK(driver.table<Text>("out") == expected);
  }
}

TEST_CASE("A reference table is read first and then followed, and needs no times") {
  mr::Topology topology;
  const auto stream = topology.stream<Text>("stream");
  const auto upper = [](const Text& row) { return row + "!"; };
  SECTION("by key") {
    stream.left_join("joined", topology.reference_table<Text>("table").map_values(upper), pair_text).to("out");
  }
  SECTION("global") {
    const auto key_of = [](const Text& key, const Text&) { return key; };
    stream.left_join("joined", topology.global_table<Text>("table").map_values(upper), key_of, pair_text).to("out");
  }
  mr::TestDriver driver(topology, {.partitions = 2, .topics = {{"table", 3}}});
  driver.input<Text>("stream").pipe("k", "s1", at(1));
  driver.input<Text>("table").pipe("k", "v1", at(50));
  CHECK(taken(driver) == Lines{"k=s1+v1!@1"});
  driver.input<Text>("table").erase("k");
  driver.restart();
  driver.input<Text>("stream").pipe("k", "s2", at(2));
  CHECK(taken(driver) == Lines{"k=s2+-@2"});
}

TEST_CASE("Joins and aggregates get the repartitions that they need, and no others") {
  mr::Topology topology;
  const auto left = topology.stream<Text>("left", timed());
  const auto right = topology.table<Text>("right", timed());
  SECTION("equal keys and partitions") {
    left.map_values([](const Text& value) { return value; })
        .join("j", right, pair_text)
        .group_by_key()
        .count("c")
        .to("out");
    CHECK(repartitions(topology, {{"left", 4}, {"right", 4}}).empty());
    CHECK(repartitions(topology, {{"left", 4}, {"right", 6}}) == Lines{"j-left", "j-right"});
  }
  SECTION("a side that has been through a repartition") {
    left.join("j", right.group_by(std::identity()).count("c"), [](const Text&, std::int64_t n) { return n; }).to("out");
    CHECK(repartitions(topology) == Lines{"c", "j-left"});
  }
  SECTION("a repartition that two operators share") {
    const auto shared = left.rekey(std::identity()).repartition("shared").group_by_key();
    shared.count("c").to("out");
    shared.window(mr::tumbling(1s)).count("w").to("more");
    CHECK(repartitions(topology) == Lines{"shared"});
  }
  SECTION("merged topics") {
    const auto merged = left.merge(topology.stream<Text>("other", timed()));
    merged.to("all");
    CHECK(repartitions(topology, {{"left", 4}, {"other", 6}}).empty());
    merged.group_by_key().window(mr::tumbling(1s)).count("w").to("out");
    CHECK(repartitions(topology, {{"left", 4}, {"other", 4}}).empty());
    CHECK(repartitions(topology, {{"left", 4}, {"other", 6}}) == Lines{"w"});
  }
  SECTION("keys in different encodings") {
    topology.stream<Text, int>("binary", {.key_codec = mr::big_endian<int>()})
        .join("j", topology.reference_table<Text, int>("json"), pair_text)
        .to("out");
    CHECK(repartitions(topology) == Lines{"j-left", "j-right"});
  }
}

TEST_CASE("A wrong join is refused before anything is read") {
  mr::Topology topology;
  const auto left = topology.stream<Text>("left", timed());
  CHECK_THROWS_WITH(left.left_join("j", left, {mr::unlimited, 1s}, pair_text),
                    ContainsSubstring("bounds must be limited"));
  CHECK_THROWS_WITH(left.join("j", left, {-1s, 1s}, pair_text), ContainsSubstring("'before' of join 'j' is -1s"));
  mr::Topology other;
  CHECK_THROWS_WITH(left.join("j", other.table<Text>("t"), pair_text), ContainsSubstring("two topologies"));
  left.join("joined", topology.table<Text>("right"), pair_text).to("out");
  SECTION("no max_delay") {
    CHECK_THROWS_WITH(mr::TestDriver(topology),
                      ContainsSubstring("source 'right'") && ContainsSubstring("needs a max_delay"));
  }
  SECTION("a repeated name") {
    left.group_by_key().count("joined").to("more");
    CHECK_THROWS_WITH(mr::TestDriver(topology), ContainsSubstring("two stores are named 'joined'"));
  }
}

TEST_CASE("A table made of a join's results has the same last row however the join's inputs are read") {
  mr::Topology topology;
  const auto left = topology.stream<Text>("left", timed(10));
  SECTION("two streams") {
    left.join("j", topology.stream<Text>("right", timed(10)), mr::within(10ms), pair_text).to_table("t").to("out");
  }
  SECTION("a global table") {
    left.left_join("j", topology.global_table<Text>("right").filter([](const Text&) { return false; }), pair_text)
        .to_table("t")
        .to("out");
  }
  const auto script = [](mr::TestDriver& driver) {
    driver.input<Text>("left").pipe("k", "l1", at(2));
    driver.input<Text>("left").pipe("k", "l2", at(0));
    driver.input<Text>("right").pipe("k", "r1", at(5));
    driver.input<Text>("right").pipe("k", "r2", at(3));
    driver.end_input();
    const Text last = driver.table<Text>("out").at("k");
    CHECK((last == "l2+r1" || last == "l2+-"));
  };
  CHECK(mr::find_difference(topology, script, {.partitions = 1}, 30).empty());
}

TEST_CASE("A row that has waited for its predecessor is not regrouped before it") {
  mr::Topology topology;
  const auto counts = topology.table<Text>("customers", timed(100))
                          .join("taxed", topology.table<Text>("rates", timed(100)), std::identity(), pair_text)
                          .group_by(std::identity())
                          .count("counts");
  counts.store("expiring").ttl(1h).to("out");
  mr::TestDriver driver(topology);
  driver.input<Text>("customers").pipe("c", "BR", at(1));
  driver.input<Text>("rates").pipe("BR", "7", at(10));
  driver.restart();
  driver.input<Text>("customers").erase("c", at(5));
  driver.advance_watermark(ms(20));
  CHECK(taken(driver) == Lines{"BR+7=1@10", "BR+7=-@5"});
}

TEST_CASE("Sources that only promise to keep their keys together are repartitioned to be joined") {
  mr::Topology topology;
  const mr::SourceOptions<Text> promised{.max_delay = 0s, .key = std::identity(), .partitioned_by_key = true};
  topology.stream<Text>("left", promised).join("j", topology.table<Text>("right", promised), pair_text).to("out");
  CHECK(repartitions(topology) == Lines{"j-left", "j-right"});
}

TEST_CASE("A record without a key is bad in a global join by key") {
  mr::Topology topology;
  topology.stream<Text>("left").join("j", topology.global_table<Text>("right"), pair_text).to("out");
  mr::TestDriver driver(topology);
  driver.input<Text>("left").pipe_value("v");
  CHECK_THROWS_WITH(taken(driver), ContainsSubstring("has no key"));
}
