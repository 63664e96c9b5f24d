#include "support/driving.hpp"

TEST_CASE("A timer that a late record sets does not bring its window out twice") {
  mr::Topology topology;
  const auto processor = topology.stream<Text>("in", timed()).processor("timers");
  const auto fired = processor.output<int>();
  processor.on_record([](Context& context, const Text&) { context.set_timer(context.time() + 1ms); });
  processor.on_timer([=](Context& context) { context.send(fired, 1); });
  const auto windowed = fired.group_by_key().window(mr::tumbling(10ms));
  windowed.count("counts").to_stream().map([](const auto& count) { return count.value; }).to("out");
  windowed.late().map([](const auto& late) { return late.value; }).to("late");
  mr::TestDriver driver(topology);
  for (const int time : {1, 20, 2}) driver.input<Text>("in").pipe("k", "", at(time));
  driver.end_input();
  CHECK(taken(driver) == Lines{"k=1@9", "k=1@29"});
  CHECK(taken(driver, "late") == Lines{"k=1@3"});
}

TEST_CASE("A processor's outputs have their own types and keys, and its stores can be scanned") {
  mr::Topology topology;
  const auto processor = topology.stream<int>("in").processor("ranks");
  const auto seen = processor.store<Text, int>("seen");
  const auto next = processor.output<mr::KeyValue<Text, int>>();
  const auto firsts = processor.output<Text>();
  processor.on_record([=](Context& context, int value) {
    for (const auto& [number, key] : context[seen].range(value, std::nullopt, 2)) context.send(next, {key, number});
    if (context[seen].range(std::nullopt, value).empty()) context.send(firsts, "least");
    context[seen].put(value, context.key());
  });
  next.to("out");
  firsts.to("firsts");
  mr::TestDriver driver(topology);
  for (const int value : {7, 8, 9}) driver.input<int>("in").pipe("k" + std::to_string(value), value, at(0));
  driver.restart();
  driver.input<int>("in").pipe("low", -1, at(1));
  CHECK(taken(driver) == Lines{"k7=7@1", "k8=8@1"});
  CHECK(taken(driver, "firsts") == Lines{"k7=least@0", "low=least@1"});
  CHECK(driver.store<Text, int>("seen") == std::map<int, Text>{{-1, "low"}, {7, "k7"}, {8, "k8"}, {9, "k9"}});
}

TEST_CASE("A session store finds the sessions that touch a span, and stores forget in time") {
  mr::Topology topology;
  const auto processor = topology.stream<Text>("in", timed(100)).processor("sessions");
  const auto sessions = processor.session_store<int>("spans", 50ms);
  const auto last = processor.store<Text>("last", 20ms);
  processor.on_record([=](Context& context, const Text& value) {
    mr::SessionStore<Text, int>::Entry whole{context.time(), context.time(), 1};
    for (const auto& old : context[sessions].find(context.key(), context.time() - 10ms, context.time() + 10ms)) {
      whole = {std::min(whole.start, old.start), std::max(whole.end, old.end), whole.value + old.value};
      context[sessions].erase(context.key(), old.start, old.end);
    }
    context[sessions].put(context.key(), whole.start, whole.end, whole.value);
    context[last].put(context.key(), value);
  });
  mr::TestDriver driver(topology);
  for (const int time : {0, 20, 10, 40}) driver.input<Text>("in").pipe("k", std::to_string(time), at(time));
  using Spans = std::map<std::tuple<Text, mr::Time, mr::Time>, int>;
  const auto spans = [&] { return driver.store<int, Spans::key_type>("spans"); };
  driver.advance_watermark(ms(60));
  CHECK(spans() == Spans{{{"k", ms(20), ms(0)}, 3}, {{"k", ms(40), ms(40)}, 1}});
  CHECK(driver.store<Text>("last") == TextRows{{"k", "40"}});
  driver.advance_watermark(ms(71));
  CHECK(spans() == Spans{{{"k", ms(40), ms(40)}, 1}});
  CHECK(driver.store<Text>("last").empty());
}

TEST_CASE("A wall timer fires by the clock, survives a restart, and can be cancelled") {
  mr::Topology topology;
  const auto processor = topology.stream<Text>("in").processor("reminders");
  const auto out = processor.output<Text>();
  processor.on_record([](Context& context, const Text& value) {
    value == "set" ? context.set_wall_timer(context.now() + 1s) : context.cancel_wall_timer(context.now() + 1s);
  });
  processor.on_wall_timer([=](Context& context) { context.send(out, "ring"); });
  out.to("out");
  mr::TestDriver driver(topology);
  for (const auto& [key, value] : {std::pair("a", "set"), {"b", "set"}, {"b", "cancel"}})
    driver.input<Text>("in").pipe(key, value);
  driver.advance_clock(999ms);
  driver.restart();
  CHECK(taken(driver).empty());
  driver.advance_clock(1ms);
  CHECK(taken(driver) == Lines{"a=ring@1000"});
}

TEST_CASE("Timers that always set another let the input end") {
  mr::Topology topology;
  const auto processor = topology.stream<Text>("in", timed()).processor("beats");
  const auto out = processor.output<Text>();
  processor.on_record([](Context& context, const Text&) {
    context.set_timer(context.time());
    context.set_wall_timer(context.now() + 1s);
  });
  processor.on_timer([](Context& context) { context.set_timer(context.time() + 1s); });
  processor.on_wall_timer([=](Context& context) {
    context.send(out, "beat");
    context.set_wall_timer(context.now() + 1s);
  });
  out.to("out");
  mr::TestDriver driver(topology);
  driver.input<Text>("in").pipe("k", "");
  driver.end_input();
  CHECK(taken(driver) == Lines{"k=beat@1000"});
  CHECK_THAT(driver.warnings().at(0), ContainsSubstring("each chain stops after 1000"));
}

TEST_CASE("A processor's mistakes are named") {
  mr::Topology topology;
  const auto in = topology.stream<Text>("in", timed());
  const auto processor = in.processor("faulty");
  Text why;
  SECTION("no on_record") {
    CHECK_THROWS_WITH(mr::TestDriver(topology), ContainsSubstring("'faulty' needs an on_record"));
    return;
  }
  SECTION("no on_timer") {
    processor.on_record([](Context& context, const Text&) { context.set_timer(context.time()); });
    why = "has no on_timer";
  }
  SECTION("another's store") {
    const auto other = in.processor("other");
    other.on_record([](Context&, const Text&) {});
    processor.on_record(
        [theirs = other.store<int>("theirs")](Context& context, const Text&) { context[theirs].put("k", 1); });
    why = "of another";
  }
  SECTION("an exception on a stored record") {
    processor.on_record([](Context&, const Text&) { throw std::runtime_error("boom"); });
    processor.in_time_order();
    why = "record from topic in, partition 0, offset 0";
  }
  mr::TestDriver driver(topology);
  driver.input<Text>("in").pipe("k", "");
  CHECK_THROWS_WITH(driver.end_input(), ContainsSubstring(why));
}

TEST_CASE("A list store and a map store keep each key's elements apart, and can be read in parts") {
  mr::Topology topology;
  const auto processor = topology.stream<int>("in").processor("parts");
  const auto lists = processor.list_store<int>("lists");
  const auto maps = processor.map_store<int, Text>("maps");
  processor.on_record([=](Context& context, int value) {
    const Text& key = context.key();
    if (value != 0) {
      context[lists].push_back(key, value);
      return context[maps].put(key, value, key);
    }
    CHECK(context[lists].pop_front(key) == 30);
    CHECK(context[lists].values(key, 1, 1) == std::vector{20});
    CHECK(context[lists].values(key, 3).empty());
    CHECK(*context[lists].get(key, 0) == -10);
    CHECK(context[lists].get(key, 3) == nullptr);
    CHECK(context[lists].pop_front("nobody") == std::nullopt);
    context[maps].erase(key, 30);
    CHECK(context[maps].get(key, 30) == nullptr);
    CHECK(context[maps].entries(key).size() == 3);
    CHECK(context[maps].entries(key, 0, 1).at(0).key == 20);
    context[lists].clear(key);
    context[maps].clear(key);
  });
  mr::TestDriver driver(topology);
  for (const int value : {30, -10, 20, 40}) driver.input<int>("in").pipe("a", value, at(0));
  driver.input<int>("in").pipe("ab", 5, at(0));
  driver.restart();
  driver.input<int>("in").pipe("a", 0, at(0));
  using Place = std::pair<Text, std::int64_t>;
  CHECK(driver.store<int, Place>("lists") == std::map<Place, int>{{{"ab", 0}, 5}});
  CHECK(driver.store<Text, std::pair<Text, int>>("maps").size() == 1);
}
