#include <catch2/generators/catch_generators.hpp>

#include <millrace/core/log.hpp>

#include "support/driving.hpp"

struct Charged {
  std::int64_t cents = 0;
};
BOOST_HANA_ADAPT_STRUCT(Charged, cents);

struct Stock {
  std::int32_t id = 0;
  std::int32_t left = 0;
};
BOOST_HANA_ADAPT_STRUCT(Stock, id, left);

TEST_CASE("A derived event has its input's lineage and headers, and the same id for the same cause") {
  mr::Topology topology;
  const auto events = topology.stream<mr::Event<int>>("in").repartition("shuffle");
  const auto charge = [](const mr::Event<int>& event) { return Charged{event.data}; };
  events.derive("charge", charge).to("out");
  events.derive("other", charge).to("other");
  mr::TestDriver driver(topology);
  const mr::Event<int> cause{"e-1", "Placed", 1, ms(7), "order-1", 5, mr::EventMetadata{"c-1", "e-0", "u-1"}};
  const mr::Piped headers{.headers = {{"traceparent", "00-ab-cd-01"}, {"ce_id", "stale"}}};
  for (const mr::Event<int>& event : {cause, cause, {.id = "e-2"}, {}, {}})
    driver.input<mr::Event<int>>("in").pipe("k", event, headers);

  const auto out = driver.read<mr::Event<Charged>>("out");
  const mr::Event<Charged>& first = *out.at(0).value;
  CHECK(first.type == "Charged");
  CHECK(first.occurred_at == ms(7));
  CHECK(first.aggregate_id == "order-1");
  CHECK(first.metadata == mr::EventMetadata{"c-1", "e-1", "u-1"});
  CHECK(out[0].headers == mr::TestHeaders{{"traceparent", "00-ab-cd-01"}});
  CHECK(first.id == "be4c3f94-4e57-530d-a49b-2de6ea11f89e");
  CHECK(out.at(1).value->id == first.id);
  CHECK(out.at(2).value->metadata->correlation_id == "e-2");
  CHECK(out.at(3).value->id != out.at(4).value->id);
  CHECK(driver.read<mr::Event<Charged>>("other").at(0).value->id != first.id);
}

TEST_CASE("An error names the correlation id beyond a repartition, when the event is long gone") {
  mr::Topology topology;
  topology.stream<mr::Event<int>>("in").map(&mr::Event<int>::data).repartition("shuffle").peek([](int) { throw 1; });
  mr::TestDriver driver(topology);
  driver.input<mr::Event<int>>("in").pipe("k", {.metadata = mr::EventMetadata{"c-1"}});
  CHECK_THROWS_WITH(driver.end_input(), ContainsSubstring("offset 0 (correlation id \"c-1\")"));
}

TEST_CASE("An unknown event type is a bad record, or is passed over and still moves the watermark") {
  using Event = mr::Event<std::variant<Charged>>;
  const bool skip = GENERATE(false, true);
  mr::Topology topology;
  topology.stream<Event>("in", {.max_delay = 0ms, .idle_timeout = mr::never, .skip_unknown = skip})
      .group_by_key()
      .window(mr::tumbling(10ms))
      .count("counts")
      .to("out");
  mr::TestDriver driver(topology);
  driver.input<Event>("in").pipe("k", {.occurred_at = ms(1)});
  driver.pipe_bytes("in", "k", R"({"type":"Refunded","occurred_at":20,"data":{}})");
  if (skip) {
    CHECK(taken(driver).size() == 1);
  } else {
    CHECK_THROWS_WITH(taken(driver), ContainsSubstring("expected one of Charged, found \"Refunded\""));
  }
}

TEST_CASE("A copy is dropped up to the retention after the last that passed, and extends nothing") {
  const mr::DeduplicateOptions options{.same_key = GENERATE(false, true), .in_time_order = GENERATE(false, true)};
  mr::Topology topology;
  topology.stream<Text>("in", timed()).deduplicate("seen", 10ms, std::identity(), options).to("out");
  mr::TestDriver driver(topology);
  for (const auto& [id, time] : {std::pair("k", 0), {"k", 10}, {"", 10}, {"", 10}, {"z", 12}, {"k", 15}, {"k", 16}}) {
    driver.input<Text>("in").pipe("a", id, at(time));
    driver.restart();
  }
  driver.end_input();
  CHECK(taken(driver) == Lines{"a=k@0", "a=@10", "a=@10", "a=z@12", "a=k@15"});
}

TEST_CASE("Copies under other keys are found, and in time order the same one always passes") {
  mr::Topology topology;
  topology.stream<Text>("in", timed(100)).deduplicate("seen", 1s, std::identity(), {.in_time_order = true}).to("out");
  const auto script = [](mr::TestDriver& driver) {
    for (int step = 0; step < 20; ++step)
      driver.input<Text>("in").pipe(std::to_string(step), std::to_string(step % 4), at(step * 7 % 20));
  };
  CHECK(mr::find_difference(topology, script, {.partitions = 3}, 20).empty());
  mr::TestDriver driver(topology, {.partitions = 3});
  script(driver);
  driver.end_input();
  CHECK(taken(driver).size() == 4);
}

TEST_CASE("An aggregate is folded by offset, and was at each time what a replay to that time shows") {
  mr::Topology topology;
  const auto words =
      topology.stream<Text>("in", timed()).event_sourced("words", Text(), [](Text& all, const Text& letter) {
        all += letter;
      });
  topology.stream<std::int64_t>("asks", {.max_delay = 0ms, .idle_timeout = mr::never})
      .join_as_of(
          "history", words, 100ms, ms,
          [](std::int64_t, const mr::AsOf<Text>& word) { return word.retained ? word.row.value_or("none") : "gone"; })
      .to("out");
  const auto script = [](mr::TestDriver& driver) {
    for (const auto& [letter, time] : {std::pair("a", 10), {"b", 30}, {"c", 20}, {"d", 40}})
      driver.input<Text>("in").pipe("k", letter, at(time));
    for (const auto& [as_of, asked] :
         {std::pair(9, 50), {10, 51}, {20, 52}, {39, 53}, {40, 54}, {24, 125}, {25, 125}, {900, 1000}})
      driver.input<std::int64_t>("asks").pipe("k", as_of, at(asked));
  };
  mr::TestDriver driver(topology);
  script(driver);
  driver.end_input();
  CHECK(taken(driver) ==
        Lines{"k=none@50", "k=a@51", "k=abc@52", "k=abc@53", "k=abcd@54", "k=gone@125", "k=abc@125", "k=abcd@1000"});
  CHECK(mr::find_difference(topology, script, {.partitions = 2}, 20).empty());

  mr::TestDriver other(topology);
  CHECK_NOTHROW(other.input<Text>("in").given("k", {"x", "y"}).expect("words", Text("xy")));
  CHECK_THROWS_WITH(other.input<Text>("in").given("k", {"z"}).expect("words", Text("xy")),
                    ContainsSubstring("but has\n  \"xyz\""));
}

TEST_CASE("An event is given its key and its type if it has none, and loses the headers of another envelope") {
  using Event = mr::Event<Stock>;
  mr::Topology topology;
  const auto events = topology.stream<Event>("in", {.key = &Event::aggregate_id, .partitioned_by_key = true});
  events.to("out");
  events.event_sourced("left", 0, [](int& left, const Event& event) { left += event.data.left; }).to("left");
  const auto copy = [](const Event& event) { return event.data; };
  events.derive("copy", copy).to("copies");
  CHECK_THROWS_WITH(events.derive("copy", copy), ContainsSubstring("same ids"));

  mr::TestDriver driver(topology);
  driver.input<Event>("in").pipe("k", {}, {.headers = {{"content-type", "application/cloudevents+json"}}});
  const auto written = driver.read<Event>("out").at(0);
  CHECK(written.value->type == "Stock");
  CHECK(written.headers.empty());
  driver.input<Event>("in").given("a", {{.data = {1, 4}}}).expect("left", 4);
}

TEST_CASE("A Debezium topic is a table, by its records' keys or by its rows'") {
  const bool by_row = GENERATE(false, true);
  mr::ChangeTableOptions<Stock, int> options;
  if (by_row) options.key = &Stock::id;
  mr::Topology topology;
  topology.change_table<Stock, int>("in", options).map_values(&Stock::left).store("stock");
  mr::TestDriver driver(topology);
  const auto key = [&](const char* json) { return by_row ? MaybeText() : json; };
  driver.pipe_bytes("in", key(R"({"id":1})"), R"({"op":"r","after":{"id":1,"left":5},"ts_ms":1})");
  for (const Text id : {"2", "3", "4"})
    driver.pipe_bytes("in", "{\"id\":" + id + "}", R"({"op":"c","after":{"id":)" + id + R"(,"left":1},"ts_ms":1})");
  driver.pipe_bytes("in", key(R"({"id":1})"), R"({"op":"u","before":null,"after":{"id":1,"left":4},"ts_ms":2})");
  driver.pipe_bytes("in", key(R"({"id":2})"), R"({"op":"d","before":{"id":2,"left":1},"ts_ms":3})");
  driver.pipe_bytes("in", R"({"schema":{},"payload":{"id":3}})", R"({"op":"d","before":null,"ts_ms":3})");
  driver.pipe_bytes("in", R"({"id":4})", std::nullopt);
  CHECK(driver.store<int, int>("stock") == std::map<int, int>{{1, 4}});
  driver.pipe_bytes("in", std::nullopt, R"({"op":"t","ts_ms":4})");
  CHECK_THROWS_WITH(driver.end_input(), ContainsSubstring("truncated"));
}

TEST_CASE("A table whose records have no Kafka keys is refused, where they can be on several partitions") {
  const std::int32_t partitions = GENERATE(1, 4);
  mr::Topology topology;
  topology.change_table<Stock, int>("in", {.key = &Stock::id}).store("stock");
  mr::TestDriver driver(topology, {.partitions = partitions});
  for (int count = 0; count < 2; ++count)
    driver.pipe_bytes("in", std::nullopt, R"({"op":"c","after":{"id":1,"left":5},"ts_ms":1})");
  if (partitions == 1) {
    CHECK(driver.store<Stock, int>("stock").size() == 1);
  } else {
    CHECK_THROWS_WITH((driver.store<Stock, int>("stock")), Catch::Matchers::ContainsSubstring("has no Kafka key"));
  }
}

TEST_CASE("Days that begin in the middle of the hours that feed them are refused") {
  const auto [zone, offset, refused] = GENERATE(table<const char*, int, bool>({{"Europe/Berlin", 0, false},
                                                                               {"Asia/Kolkata", 0, true},
                                                                               {"Asia/Kolkata", 30, false},
                                                                               {"Australia/Lord_Howe", 0, true}}));
  mr::Topology topology;
  const auto hours = mr::tumbling(1h).offset(std::chrono::minutes(offset));
  const auto counts = topology.stream<Text>("in", timed()).group_by_key().window(hours).count("hours");
  counts.to_stream().group_by_key().window(mr::days(zone)).count("days");
  if (refused) {
    CHECK_THROWS_AS(mr::TestDriver{topology}, mr::SetupError);
  } else {
    CHECK_NOTHROW(mr::TestDriver{topology});
  }
}
