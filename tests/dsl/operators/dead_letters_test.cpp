#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>

#include <millrace/codec/json/opaque.hpp>

#include "support/driving.hpp"

namespace {

std::vector<mr::Json> letters(mr::TestDriver& driver, const Text& topic = "in.dlt") {
  std::vector<mr::Json> found;
  for (const auto& record : driver.read<mr::Json>(topic)) found.push_back(*record.value);
  return found;
}

// Changes the accumulator, and only then throws.
auto frail_append(const bool& broken) {
  return [&broken](Text& all, const Text& text) {
    all += text;
    if (broken && text == "!") throw std::runtime_error("a bug");
  };
}

}  // namespace

TEST_CASE("A dead letter holds its record byte for byte, and says who failed it, when and why") {
  mr::Topology topology;
  topology.stream<mr::Event<int>>("in").to("out");
  mr::TestDriver driver(topology, {.now = ms(1000), .on_bad_record = mr::OnBadRecord::dead_letter});
  const Text key("\xff\0k", 3);
  const Text payload = "{ \"type\":\"x\",\n\"metadata\":{\"correlation_id\":\"c-1\"} }";
  driver.pipe_bytes("in", key, payload, {.time = ms(5), .headers = {{"a", "\x80"}, {"b", std::nullopt}}});
  const mr::Json letter = letters(driver).at(0);
  CHECK_THAT(letter["error"].text(),
             ContainsSubstring("offset 0 (correlation id \"c-1\")") && ContainsSubstring("occurred_at"));
  CHECK(letter["consumer"].text() == "test");
  CHECK(letter["date"].text() == "1970-01-01T00:00:01.000Z");
  CHECK(letter["attempts"].as_integer() == 1);
  CHECK(letter["correlation_id"].text() == "c-1");
  CHECK(letter["origin"].dump() == R"({"topic":"in","partition":0,"offset":0})");
  CHECK(mr::detail::opaque_from(letter["record.key"]) == key);
  CHECK(letter["record.payload"].text() == payload);
  CHECK(letter["record.headers"].dump() == R"([{"name":"a","value":{"base64":"gA=="}},{"name":"b","value":null}])");

  CHECK(driver.resend_dead_letters() == 1);
  CHECK(letters(driver).at(0)["attempts"].as_integer() == 2);
}

TEST_CASE("A record that throws leaves nothing in state or output, and counts once when it is sent back") {
  enum Where { at_source, after_repartition, in_queue };
  const Where where = GENERATE(at_source, after_repartition, in_queue);
  const std::uint64_t seed = GENERATE(range(0, 12));
  CAPTURE(where, seed);
  bool broken = true;
  mr::Topology topology;
  auto texts = topology.stream<Text>("in", timed());
  if (where == after_repartition) texts = texts.repartition("shuffle");
  if (where == in_queue) texts = texts.in_time_order("order");
  texts.to("out");
  texts.group_by_key().count("counts").to("counts");
  texts.group_by_key().aggregate("all", Text(), frail_append(broken)).to("all");

  mr::TestDriver driver(topology, {.seed = seed, .crashes = true, .on_bad_record = mr::OnBadRecord::dead_letter});
  std::int64_t time = 0;
  for (const char* text : {"a", "!", "b", "!", "!", "c"}) driver.input<Text>("in").pipe("k", text, at(++time));
  driver.input<Text>("in").pipe("new", "!", at(++time));
  driver.advance_watermark(ms(10));
  CHECK(taken(driver) == Lines{"k=a@1", "k=b@3", "k=c@6"});
  CHECK(driver.store<Text>("all") == TextRows{{"k", "abc"}});
  CHECK(driver.table<int>("counts") == std::map<Text, int>{{"k", 3}});
  const auto dead = letters(driver);
  REQUIRE(dead.size() == 4);
  CHECK_THAT(dead[0]["error"].text(), ContainsSubstring("in 'aggregate all', threw: a bug"));
  CHECK(dead[0]["origin.offset"].as_integer() == 1);
  CHECK(dead[0]["record.payload"].text() == "!");

  broken = false;
  CHECK(driver.resend_dead_letters() == 4);
  CHECK(driver.resend_dead_letters() == 0);
  driver.restart();
  driver.advance_watermark(ms(20));
  CHECK(driver.store<Text>("all") == TextRows{{"k", "abc!!!"}, {"new", "!"}});
  CHECK(taken(driver).size() == 4);
  CHECK(letters(driver).empty());
}

TEST_CASE("Windows of every kind are as though the records that throw had never come") {
  const mr::Window window = GENERATE(mr::tumbling(10ms), mr::hopping(10ms, 5ms), mr::session(2ms), mr::sliding(4ms));
  const bool rekey = GENERATE(false, true);
  const auto results = [&](std::optional<std::uint64_t> seed, bool with_bad) {
    mr::Topology topology;
    const auto numbers = topology.stream<int>("in", {.max_delay = 100ms, .idle_timeout = mr::never});
    (rekey ? numbers.group_by([](int) { return Text("all"); }) : numbers.group_by_key())
        .window(window)
        .sum("sums")
        .to("out");
    numbers.peek([](int number) {
      if (number < 0) throw std::runtime_error("negative");
    });
    mr::TestDriver driver(
        topology, {.partitions = 2, .seed = seed, .crashes = true, .on_bad_record = mr::OnBadRecord::dead_letter});
    for (int step = 0; step < 60; ++step) {
      const bool bad = step % 7 == 3 || step % 11 == 4;
      if (!bad || with_bad)
        driver.input<int>("in").pipe(step % 2 == 0 ? "a" : "b", bad ? -1000 : step, at(step * 17 % 61));
    }
    driver.end_input();
    return in_order(taken(driver));
  };
  const Lines expected = results(std::nullopt, false);
  REQUIRE(expected.size() > 1);
  for (std::uint64_t seed = 0; seed < 8; ++seed) CHECK(results(seed, true) == expected);
}

TEST_CASE("A record that is sent back after its window has closed is late") {
  const bool rekey = GENERATE(false, true);
  bool broken = true;
  mr::Topology topology;
  const auto texts = topology.stream<Text>("in", timed());
  const auto grouped = rekey ? texts.group_by([](const Text&) { return Text("k"); }) : texts.group_by_key();
  grouped.window(mr::tumbling(10ms)).aggregate("all", Text(), frail_append(broken)).to("out");
  mr::TestDriver driver(topology, {.on_bad_record = mr::OnBadRecord::dead_letter});
  for (const auto& [text, time] : {std::pair("a", 1), {"!", 2}, {"!", 12}, {"b", 13}})
    driver.input<Text>("in").pipe("k", text, at(time));
  CHECK(driver.windows<Text>("all").at(0).value == "b");
  broken = false;
  CHECK(driver.resend_dead_letters() == 2);
  CHECK(driver.windows<Text>("all").at(0).value == "b!");
  CHECK_THAT(driver.warnings().back(), ContainsSubstring("dropped late record 1 at topic in, partition 0, offset 1"));
  CHECK(taken(driver).size() == 1);
}

TEST_CASE("A late record whose effect has failed is not late again when it is sent back") {
  bool broken = true;
  mr::Topology topology;
  const auto windowed = topology.stream<Text>("in", timed()).group_by_key().window(mr::tumbling(10ms));
  windowed.count("counts").to("counts");
  const auto page = [&](const Text&) {
    if (broken) throw mr::PermanentFailure("no");
  };
  windowed.late().map(&mr::Late<Text>::value).effect("page", page).to("out");
  mr::TestDriver driver(topology);
  for (const int time : {20, 1}) driver.input<Text>("in").pipe("k", "a", at(time));
  CHECK(letters(driver).size() == 1);
  broken = false;
  CHECK(driver.resend_dead_letters() == 1);
  CHECK(taken(driver) == Lines{"k=a@1"});
}

TEST_CASE("A record that throws after its effect does not have it again when it is sent back") {
  int mails = 0;
  int bugs = 2;
  mr::Topology topology;
  topology.stream<Text>("in")
      .effect("mail", [&](const Text&) { ++mails; })
      .peek([&](const Text&) {
        if (bugs > 0) throw std::runtime_error("a bug");
      })
      .to("out");
  mr::TestDriver driver(topology, {.on_bad_record = mr::OnBadRecord::dead_letter});
  driver.input<Text>("in").pipe("k", "a", at(1));
  for (; bugs-- > 0;) CHECK(driver.resend_dead_letters() == 1);
  CHECK(taken(driver) == Lines{"k=a@1"});
  CHECK(mails == 1);
}

TEST_CASE("A table's row is not sent back over a later one") {
  bool broken = true;
  mr::Topology topology;
  const auto rows = topology.table<Text>("in");
  rows.to_stream().peek([&](const auto& row) {
    if (broken && row == "!") throw std::runtime_error("a bug");
  });
  rows.to("out");
  mr::TestDriver driver(topology, {.on_bad_record = mr::OnBadRecord::dead_letter});
  for (const char* key : {"changed", "deleted", "last"}) driver.input<Text>("in").pipe(key, "!");
  driver.input<Text>("in").pipe("changed", "new");
  driver.input<Text>("in").erase("deleted");
  CHECK(letters(driver).size() == 3);
  broken = false;
  CHECK(driver.resend_dead_letters() == 1);
  CHECK(driver.table<Text>("out") == TextRows{{"changed", "new"}, {"last", "!"}});
}

TEST_CASE("To keep a key's order, calls are repartitioned where its records are scattered") {
  mr::Topology topology;
  const auto texts = topology.stream<Text>("in");
  const auto rekeyed = texts.rekey([](const Text& text) { return text; });
  texts.effect("together", [](const Text&) {}, {.keep_key_order = true});
  rekeyed.effect("scattered", [](const Text&) {}, {.keep_key_order = true});
  rekeyed.effect("any-order", [](const Text&) {});
  CHECK(repartitions(topology) == Lines{"scattered"});
}

TEST_CASE("An exception as a window closes stops the run even with dead letters") {
  mr::Topology topology;
  const auto counts = topology.stream<Text>("in", timed()).group_by_key().window(mr::tumbling(10ms)).count("counts");
  counts.to_stream().peek([](const auto&) { throw std::runtime_error("a bug"); });
  mr::TestDriver driver(topology, {.on_bad_record = mr::OnBadRecord::dead_letter});
  driver.input<Text>("in").pipe("k", "a", at(1));
  CHECK_THROWS_WITH(driver.end_input(), ContainsSubstring("store 'counts'") && ContainsSubstring("a bug"));
}

TEST_CASE("A failed call goes through its retry topics to the dead letters, and blocks only what it is told to") {
  const bool keep_key_order = GENERATE(false, true);
  Lines calls;
  bool mended = false;
  const auto fetch = [&](const Text& text, const mr::Attempt& attempt) {
    calls.push_back(attempt.idempotency_key + "#" + std::to_string(attempt.number));
    if (text == "wrong" && !mended) throw mr::PermanentFailure("no such thing");
    if ((text == "down" && !mended) || (text == "flaky" && attempt.number == 1)) throw std::runtime_error("no answer");
    return text + "!";
  };
  mr::Topology topology;
  auto options = timed();
  options.retry_topic = "mine";
  topology.stream<Text>("in", options).look_up("get", fetch, {.keep_key_order = keep_key_order}).to("out");
  mr::TestDriver driver(topology);
  std::int64_t time = 0;
  for (const auto& [key, text] : {std::pair("a", "flaky"), {"a", "next"}, {"b", "down"}, {"c", "wrong"}, {"c", "fine"}})
    driver.input<Text>("in").pipe(key, text, at(++time));

  CHECK(in_order(taken(driver)) == (keep_key_order ? Lines{"c=fine!@5"} : Lines{"a=next!@2", "c=fine!@5"}));
  CHECK(letters(driver, "mine.1m").size() == 2);
  CHECK_THAT(letters(driver).at(0)["error"].text(),
             ContainsSubstring("'get' failed") && ContainsSubstring("no such thing"));
  driver.restart();
  driver.advance_clock(59s);
  CHECK(taken(driver).empty());
  driver.advance_clock(1s);
  CHECK(taken(driver) == (keep_key_order ? Lines{"a=flaky!@1", "a=next!@2"} : Lines{"a=flaky!@1"}));
  CHECK(letters(driver, "mine.10m").at(0)["retry_at"].text() == "1970-01-01T00:11:00.000Z");
  driver.advance_clock(10min);
  CHECK(letters(driver).at(0)["attempts"].as_integer() == 3);
  CHECK(std::ranges::count(calls, "get:in:0:2#3") == 1);
  CHECK(calls.size() == 8);

  mended = true;
  CHECK(driver.resend_dead_letters() == 2);
  CHECK(in_order(taken(driver)) == Lines{"b=down!@3", "c=wrong!@4"});
}

TEST_CASE("A record that awaits a retry holds its window open") {
  mr::Topology topology;
  const auto fetch = [](const Text& text, const mr::Attempt& attempt) {
    if (text == "flaky" && attempt.number == 1) throw std::runtime_error("no answer");
    return text;
  };
  topology.stream<Text>("in", timed())
      .look_up("get", fetch)
      .group_by_key()
      .window(mr::tumbling(10ms))
      .count("n")
      .to("out");
  mr::TestDriver driver(topology);
  for (const auto& [text, time] : {std::pair("flaky", 1), {"a", 2}, {"b", 50}})
    driver.input<Text>("in").pipe("k", text, at(time));
  CHECK(taken(driver).empty());
  driver.advance_clock(1min);
  CHECK(driver.read<mr::WindowResult<Text, int>>("out").at(0).value->value == 2);
}

TEST_CASE("A pattern does not match its own dead letters, and an input cannot be their topic") {
  mr::Topology topology;
  topology.stream<Text>(mr::topics_matching("in.*")).to("out");
  const mr::detail::Plan plan(topology.graph(),
                              {.app_id = "a", .topics = {{{"in", 1}, {"in.dlt", 1}, {"in.retry.1m", 1}, {"in2", 1}}}});
  CHECK(plan.source_topics() == Lines{"in", "in2"});

  mr::Topology looping;
  looping.stream<Text>("in", {.dead_letter_topic = "in"}).to("out");
  CHECK_THROWS_WITH(mr::TestDriver(looping, {.on_bad_record = mr::OnBadRecord::dead_letter}),
                    ContainsSubstring("is an input"));
}

TEST_CASE("A merge that throws stops the run, and blames no record") {
  mr::Topology topology;
  topology.stream<Text>("in", timed())
      .group_by_key()
      .window(mr::hopping(1h, 30min))
      .aggregate(
          "sums", 0, [](int& sum, const Text&) { ++sum; }, [](int&, int) { throw std::runtime_error("a bug"); })
      .to("out");
  for (const int records : {2, 100}) {
    mr::TestDriver driver(topology);
    const auto run = [&] {
      for (int number = 0; number < records; ++number) driver.input<Text>("in").pipe("k", "", at(number * 1'800'000LL));
      driver.end_input();
      std::ignore = driver.read<mr::Json>("out");
    };
    CHECK_THROWS_WITH(run(), ContainsSubstring("a bug") && ContainsSubstring(R"(store 'sums', key "k", window from)") &&
                                 !ContainsSubstring("offset"));
  }
}
