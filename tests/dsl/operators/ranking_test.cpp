#include <cmath>

#include "support/driving.hpp"

namespace {

template <class Ranking>
Text keys_of(const Ranking& ranking) {
  Text keys;
  for (const auto& entry : ranking) keys += entry.key;
  return keys;
}

}  // namespace

TEST_CASE("A table's ranking changes only when its rows do, and can be queried") {
  mr::Topology topology;
  using Ranking = std::vector<mr::Ranked<Text, int>>;
  topology.table<int>("in").top("top", 2).map_values(keys_of<Ranking>).to("out");
  mr::TestDriver driver(topology);
  const auto rows = driver.input<int>("in");
  for (const auto& [key, value] : {std::pair("b", 5), {"c", 5}, {"d", 1}, {"a", 5}, {"d", 2}})
    rows.pipe(key, value, at(0));
  CHECK(taken(driver) == Lines{"all=b@0", "all=bc@0", "all=ab@0"});
  CHECK(keys_of(driver.store<Ranking>("top").at("all")) == "ab");
  driver.restart();
  for (const char* key : {"c", "a", "b", "d"}) rows.erase(key, at(0));
  CHECK(taken(driver) == Lines{"all=bd@0", "all=d@0", "all=-@0"});
}

TEST_CASE("A score of NaN ranks last, and integers rank among doubles by their values") {
  mr::Topology topology;
  const auto rows = topology.table<Text>("in");
  const auto real = [](const Text& text) { return std::stod(text); };
  const auto number = [](const Text& text) {
    return text.size() == 1 ? mr::Number(std::stoll(text)) : mr::Number(std::stod(text));
  };
  const auto keys = keys_of<std::vector<mr::Ranked<Text, Text>>>;
  rows.top("top", 9, real).map_values(keys).to("top");
  rows.bottom("bottom", 9, real).map_values(keys).to("bottom");
  rows.top("numbers", 9, number).map_values(keys).to("numbers");
  const auto maybe = [=](const Text& text) { return text == "inf" ? std::nullopt : std::optional(number(text)); };
  rows.bottom("optionals", 9, maybe).map_values(keys).to("optionals");
  topology.stream<Text>("scores", timed())
      .group_by_key()
      .window(mr::tumbling(1s))
      .last("last")
      .bottom("window", 9, [=](const auto& result) { return maybe(result.value); })
      .to_stream()
      .map([=](const auto& ranking) { return keys(ranking.value); })
      .to("window");
  mr::TestDriver driver(topology);
  for (const auto& [key, value] : {std::pair("a", "nan"), {"b", "-0.5"}, {"c", "3"}, {"d", "2.5"}, {"e", "inf"}})
    for (const char* topic : {"in", "scores"}) driver.input<Text>(topic).pipe(key, value, at(0));
  driver.end_input();
  CHECK(driver.table<Text>("optionals").at("all") == "bdcae");
  CHECK(driver.read<Text>("window").at(0).value == "bdcae");
  CHECK(driver.table<Text>("top").at("all") == "ecdba");
  CHECK(driver.table<Text>("bottom").at("all") == "bdcea");
  CHECK(driver.table<Text>("numbers").at("all") == "ecdba");
}

TEST_CASE("A window's ranking can be retained and queried, and sessions have none") {
  mr::Topology topology;
  const auto keys = topology.stream<Text>("in", timed()).group_by_key();
  CHECK_THROWS_WITH(keys.window(mr::session(5ms)).count("visits").top("best", 1),
                    ContainsSubstring("cannot be ranked by window"));
  keys.window(mr::hopping(20ms, 10ms)).count("counts").top("top", 2).retain(1s).to("out");
  mr::TestDriver driver(topology, {.partitions = 3});
  for (int time = 4; const char* key : {"c", "c", "b", "a", "b"}) driver.input<Text>("in").pipe(key, "", at(time += 2));
  driver.advance_watermark(ms(30));
  Lines found;
  for (const auto& window : driver.windows<std::vector<mr::Ranked<Text, std::int64_t>>, MaybeText>("top"))
    found.push_back(std::to_string(window.start.time_since_epoch().count()) + keys_of(window.value));
  CHECK(found == Lines{"-10c", "0bc", "10ba"});
}

TEST_CASE("A key's first and last rows change only when another record takes their place") {
  mr::Topology topology;
  const auto keys = topology.stream<Text>("in", timed(10)).group_by_key();
  keys.first("first").to("first");
  keys.last("last").to("last");
  keys.in_time_order().first("once").to("once");
  mr::TestDriver driver(topology);
  for (const auto& [value, time] : {std::pair("b", 5), {"c", 5}, {"a", 3}, {"x", 4}})
    driver.input<Text>("in").pipe("k", value, at(time));
  driver.end_input();
  CHECK(taken(driver, "first") == Lines{"k=b@5", "k=a@3"});
  CHECK(taken(driver, "last") == Lines{"k=b@5", "k=c@5"});
  CHECK(taken(driver, "once") == Lines{"k=a@3"});
}

TEST_CASE("Early results reach a join and a ranking before their window closes") {
  mr::Topology topology;
  const auto counts = topology.stream<Text>("in", timed())
                          .group_by_key()
                          .window(mr::tumbling(1h))
                          .emit_updates()
                          .count("counts")
                          .to_table(1min);
  counts
      .join(
          "named", topology.table<Text>("names"),
          [](const mr::WindowKey<Text>& window, const auto&) { return window.key; },
          [](const mr::WindowValue<std::int64_t>& count, const Text& name) { return std::pair(count.value, name); })
      .top("top", 1)
      .map_values([](const auto& ranking) { return ranking.front().value.second; })
      .to("out");
  mr::TestDriver driver(topology, {.partitions = 2});
  for (const auto& [key, name] : {std::pair("a", "Ann"), {"b", "Bob"}})
    driver.input<Text>("names").pipe(key, name, at(0));
  driver.input<Text>("in").pipe("a", "", at(1));
  CHECK(driver.table<Text>("out") == TextRows{{"all", "Ann"}});
  for (const int time : {2, 3}) driver.input<Text>("in").pipe("b", "", at(time));
  CHECK(driver.table<Text>("out") == TextRows{{"all", "Bob"}});
  driver.advance_watermark(mr::Time(61min));
  CHECK(driver.table<Text>("out").empty());
}

TEST_CASE("A change that becomes a dead letter leaves no second copy of its row in a ranking") {
  mr::Topology topology;
  const auto unless_seven = [](const std::vector<mr::Ranked<Text, int>>& ranking) {
    return ranking.front().value == 7 ? throw std::runtime_error("seven") : keys_of(ranking);
  };
  topology.table<int>("in").top("top", 3).map_values(unless_seven).to("out");
  mr::TestDriver driver(topology, {.on_bad_record = mr::OnBadRecord::dead_letter});
  for (const auto& [key, value] : {std::pair("a", 5), {"b", 3}, {"a", 7}, {"a", 1}})
    driver.input<int>("in").pipe(key, value, at(0));
  CHECK(taken(driver) == Lines{"all=a@0", "all=ab@0", "all=ba@0"});
}

TEST_CASE("The row of cumulating windows expires after each step, even if several steps close at once") {
  mr::Topology topology;
  topology.stream<Text>("in", timed())
      .group_by_key()
      .window(mr::cumulating(20ms, 10ms))
      .count("counts")
      .to_table(2ms)
      .to_stream()
      .map([](const mr::WindowKey<Text>& window, const auto& row) { return mr::KeyValue{window.key, row.has_value()}; })
      .to("out");
  mr::TestDriver driver(topology);
  driver.input<Text>("in").pipe("k", "", at(1));
  driver.end_input();
  CHECK(taken(driver) == Lines{"k=true@9", "k=false@11", "k=true@19", "k=false@21"});
}

TEST_CASE("Rows that expire together give no leader that never led") {
  mr::Topology topology;
  const auto counts = topology.stream<Text>("in", timed())
                          .group_by_key()
                          .window(mr::tumbling(10ms))
                          .emit_updates()
                          .count("counts")
                          .to_table(20ms);
  CHECK_THROWS_WITH(mr::detail::check_ranking_count("none", -1), ContainsSubstring("at least 1, and not -1"));
  counts.top("top", 1, &mr::WindowValue<std::int64_t>::value)
      .map_values([](const auto& ranking) { return ranking.front().key.key; })
      .to("out");
  mr::TestDriver driver(topology, {.partitions = 3});
  for (const char* key : {"a", "a", "a", "a", "b", "b", "b", "c", "c"}) driver.input<Text>("in").pipe(key, "", at(1));
  driver.input<Text>("in").pipe("d", "", at(11));
  driver.advance_watermark(ms(25));
  CHECK(taken(driver).back() == "all=a@9");
  driver.advance_watermark(ms(30));
  CHECK(taken(driver) == Lines{"all=d@29"});
  driver.end_input();
  CHECK(taken(driver) == Lines{"all=-@39"});
}
