// State export and import, over the log in memory. A failure shows its seed.
#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/engine/io/partitioner.hpp>
#include <millrace/engine/recovery/changelog.hpp>
#include <millrace/engine/transfer/state_export.hpp>

#include "support/harness.hpp"
#include "support/process.hpp"
#include "support/state_import.hpp"

using Catch::Matchers::ContainsSubstring;
using mr::detail::Changes;
using mr::detail::Emit;
using mr::detail::Subtopology;

namespace {

enum class Kind { tumbling, hopping, session, long_hopping };

// The harness's topics without a worker, and with separate state backends.
struct Offline {
  Offline(Harness& harness, const mr::Topology& topology)
      : log(harness.log),
        plan(topology.graph(), {.app_id = "app"}),
        environment{plan, log, nullptr, backends, harness.clock, rules, harness.settings} {
    harness.crash(Harness::Disk::lost);
    log.bounded = true;
  }
  Offline(const Offline&) = delete;
  Offline& operator=(const Offline&) = delete;
  ~Offline() { log.bounded = false; }

  mr::detail::MemoryLog& log;
  mr::detail::Plan plan;
  mr::detail::MemoryBackends backends;
  mr::TextRules rules;
  mr::detail::Environment environment;
};

Lines export_state(Harness& harness, const mr::Topology& topology) {
  Offline offline(harness, topology);
  Lines lines;
  mr::detail::StateExport exporter(offline.environment, [&](const std::string& line) { lines.push_back(line); }, [] {});
  for (const Subtopology& subtopology : offline.plan.subtopologies()) {
    std::vector<Changes> tasks(harness.log.input(subtopology.changelog).traits().partitions);
    for (const auto& record : harness.log.records(subtopology.changelog)) {
      tasks[record.partition].add(
          *record.key, record.value ? std::optional(std::string_view(*record.value).substr(1)) : std::nullopt);
    }
    for (std::int32_t partition = 0; partition < std::ssize(tasks); ++partition) {
      const auto backend = offline.backends.open(subtopology.name + std::to_string(partition));
      backend->write(tasks[partition]);
      exporter.add_task(subtopology, partition, *backend);
    }
  }
  exporter.finish();
  return lines;
}

void import_state(Harness& harness, const mr::Topology& topology, const Lines& lines) {
  Offline offline(harness, topology);
  mr::detail::StateImport importer(offline.environment, [](const std::string& topic, std::int32_t) {
    return mr::detail::StateImport::Offsets{.end = topic == "in" ? 1000 : 0};
  });
  for (const std::string& line : lines) importer.add(line);
  importer.check_unread([] {});
  finish_import(importer, harness.log);
}

// Removes the topic ids, because the new harness has topics of its own with the same records.
Lines without_topic_ids(Lines lines) {
  for (std::string& line : lines) {
    if (const std::size_t at = line.find(R"(,"topic_id")"); at != std::string::npos) line.replace(at, line.size(), "}");
  }
  return lines;
}

Lines file_of(const Lines& lines) {
  return Lines{R"({"kind":"header","version":1})"} + lines + Lines{R"({"kind":"end"})"};
}

std::size_t count_with(const Lines& lines, std::string_view text) {
  return std::ranges::count_if(lines, [&](const std::string& line) { return line.find(text) != std::string::npos; });
}

mr::Topology counts(const mr::Window& window, bool rekey = false) {
  mr::Topology topology;
  count_to_topics(windows(samples(topology), window, rekey));
  return topology;
}

// Collects an application's outputs, from one harness or from several in turn.
struct Outputs {
  void add(const Harness& harness) {
    for (const std::string topic : {"out", "again"}) {
      for (const auto& record : harness.log.records(topic)) {
        if (record.value && mr::Json::parse(*record.value)["final"].as_bool()) finals.push_back(topic + *record.value);
        if (record.value) compacted[topic + *record.key] = *record.value;
        if (!record.value) compacted.erase(topic + *record.key);
      }
    }
    std::erase_if(compacted, [](const auto& each) { return each.first.starts_with("outz"); });
    late = sorted(late + harness.late());
    finals = sorted(finals);
  }

  Lines finals;
  Lines late;
  std::map<std::string, std::string> compacted;
};

class Move {
 public:
  Move(unsigned seed, Kind kind, Emit emit) : random_(seed), partitions_(static_cast<std::int32_t>(between(1, 3))) {
    const auto amounts = samples(topology, mr::Duration(between(0, 8))).map(&Sample::amount);
    const auto letter = [](const std::string& key, const auto&) { return key.substr(0, 1); };
    const auto windowed = (between(0, 2) > 0 ? amounts.group_by(letter) : amounts.group_by_key()).window(window(kind));
    const bool combines = between(0, 1) == 1;
    const auto sum = [&](const auto& of) {
      return (combines ? of.sum("sums") : of.reduce("sums", std::plus())).retain(30ms);
    };
    if (emit == Emit::final) {
      const auto sums = sum(windowed).assign_by_end();
      sums.to("out");
      (between(0, 1) == 1 ? sums.to_stream().group_by(letter) : sums.to_stream().group_by_key())
          .window(window(static_cast<Kind>(between(0, 2))))
          .sum("again", [](const auto& result) { return result.value; })
          .to("again");
    } else {
      sum(emit == Emit::on_time ? windowed.emit_on_time() : windowed.emit_updates()).to("out");
      amounts.filter([](std::int64_t) { return false; }).to("again");
    }
    windowed.late().map([](const std::string& key, const auto& late) { return late.with(Sample{key}); }).to("late");

    for (std::int32_t partition = 0; partition < partitions_; ++partition) {
      std::int64_t clock = between(-100, 0);
      for (int left = 60; left > 0; --left) {
        clock += between(0, 20) == 0 ? between(0, 60) : between(0, 3);
        records_.push_back({partition, fmt::format("{}{}", between(0, 4), partition),
                            clock - (between(0, 3) == 0 ? between(0, 30) : 0), between(1, 1000)});
      }
      records_.push_back({partition, "z", 100'000, 1});
    }
  }

  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(random_() % (high - low + 1));
  }

  // Makes an application that has all its input unread, takes small steps, and has its own number of tasks after each
  // repartition.
  std::unique_ptr<Harness> application() {
    auto harness = std::make_unique<Harness>(topology, partitions_);
    const mr::detail::Plan plan(topology.graph(), {.app_id = "app"});
    for (const Subtopology& subtopology : plan.subtopologies()) {
      if (subtopology.inputs.front().source) continue;
      const auto tasks = static_cast<std::int32_t>(between(1, 4));
      harness->log.create(subtopology.inputs.front().topic, tasks);
      harness->log.create(subtopology.changelog, tasks);
      if (!subtopology.resent.empty()) harness->log.create(subtopology.resent, tasks);
    }
    for (const auto& [partition, key, time, amount] : records_) harness->put(partition, key, time, amount);
    harness->settings.batch_records = between(1, 8);
    harness->settings.firing_effort = between(1, 2);
    harness->settings.cache_bytes = between(0, 1) == 1 ? between(0, 3000) : 1'000'000;
    spill_early(harness->settings);
    return harness;
  }

  // Stops partway, with unread frames and perhaps a window that is half closed.
  void run_a_while(Harness& harness) {
    bool stalled = false;
    harness.log.fetch_limit = [&](const std::string& topic, std::int32_t) {
      return stalled && topic.ends_with("repartition") ? 0 : 100;
    };
    for (std::int64_t steps = between(0, 100L * partitions_); steps > 0; --steps) {
      if (between(0, 15) == 0) stalled = !stalled;
      harness.clock.time += mr::Duration(between(0, 400));
      harness.worker().step();
    }
    harness.worker().commit();
    harness.log.fetch_limit = nullptr;
  }

  mr::Topology topology;

 private:
  mr::Window window(Kind kind) {
    const mr::Duration size(between(1, 20));
    const mr::Duration lateness(between(0, 1) * between(0, 15));
    if (kind == Kind::session) return mr::session(size - 1ms).allowed_lateness(lateness);
    if (kind == Kind::long_hopping) return mr::hopping(size * 2 + 48ms, 2ms).allowed_lateness(lateness);
    const mr::Duration hop = kind == Kind::tumbling ? size : mr::Duration(between(1, size.count()));
    return mr::hopping(size, hop).offset(mr::Duration(between(-30, 30))).allowed_lateness(lateness);
  }

  std::mt19937 random_;
  std::int32_t partitions_;
  std::vector<std::tuple<std::int32_t, std::string, std::int64_t, std::int64_t>> records_;
};

}  // namespace

TEST_CASE(
    "An application that is moved twice, at any step and to any number of tasks, gives the results of one that stays") {
  const Kind kind = GENERATE(Kind::tumbling, Kind::hopping, Kind::session, Kind::long_hopping);
  const Emit emit = GENERATE(Emit::final, Emit::on_time, Emit::updates);
  if (kind == Kind::long_hopping && emit != Emit::final) return;  // Only final results are rolled up.
  Lines all_lines;
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(kind, emit, seed);
    Move move(seed, kind, emit);
    Outputs expected;
    {
      const auto stays = move.application();
      stays->settle();
      expected.add(*stays);
    }
    Outputs moved;
    Lines state = file_of({});
    for (int home = 0; home < 3; ++home) {
      const auto harness = move.application();
      if (home > 0) import_state(*harness, move.topology, state);
      home < 2 ? move.run_a_while(*harness) : harness->settle();
      state = without_topic_ids(export_state(*harness, move.topology));
      moved.add(*harness);
      if (home < 2) all_lines.insert(all_lines.end(), state.begin(), state.end());
    }
    REQUIRE(moved.finals == expected.finals);
    REQUIRE(moved.late == expected.late);
    REQUIRE(moved.compacted == expected.compacted);
  }
  CHECK(count_with(all_lines, R"("kind":"window")") > 300);
  CHECK(count_with(all_lines, R"("kind":"result")") > 100);
  if (kind == Kind::hopping && emit == Emit::final) CHECK(count_with(all_lines, "last_start") > 10);
  if (kind == Kind::session && emit == Emit::updates) CHECK(count_with(all_lines, "retraction") > 0);
  if (kind != Kind::session || emit == Emit::final) CHECK(count_with(all_lines, "retraction") == 0);
}

TEST_CASE("An export shows offsets, watermarks, open windows and retained results, and an import keeps them all") {
  mr::Topology topology;
  windows(samples(topology), mr::hopping(20ms, 10ms), true).count("counts").retain(1s).to("out");
  Lines state;
  {
    Harness harness(topology);
    harness.put("A", 1);
    harness.put("A", 12);
    harness.settle();
    state = without_topic_ids(export_state(harness, topology));
  }
  const auto window = [](const char* kind, const char* start, const char* end, const char* more) {
    return fmt::format(R"({{"kind":"{}","store":"counts","key":"all","start":"{}Z","end":"{}Z",{}"value":1}})", kind,
                       start, end, more);
  };
  CHECK(
      state ==
      Lines{
          R"({"kind":"header","version":1,"application":"app"})",
          R"({"kind":"source","topic":"in","partition":0,"offset":2,"watermark":"1970-01-01T00:00:00.012Z"})",
          R"({"kind":"store","store":"counts","window":"hopping 20ms by 10ms","closed_to":"1970-01-01T00:00:00.010Z"})",
          window("window", "1970-01-01T00:00:00.000", "1970-01-01T00:00:00.020", ""),
          window("window", "1970-01-01T00:00:00.000", "1970-01-01T00:00:00.020",
                 R"("last_start":"1970-01-01T00:00:00.010Z",)"),
          window("result", "1969-12-31T23:59:59.990", "1970-01-01T00:00:00.010", ""), R"({"kind":"end"})"});
  Harness harness(topology);
  import_state(harness, topology, state);
  CHECK(without_topic_ids(export_state(harness, topology)) == state);
  CHECK_THROWS_WITH(export_state(harness, counts(mr::tumbling(10ms), true)),
                    ContainsSubstring("that the application last ran with"));
}

TEST_CASE("Keys and accumulators that JSON cannot hold come through an export unchanged") {
  mr::Topology topology;
  samples(topology)
      .group_by([](const Sample& sample) { return sample.key + (sample.amount == 0 ? "\xff" : ""); })
      .window(mr::tumbling(10ms))
      .max("most", [](const Sample& sample) { return mr::Number(2.0 / static_cast<double>(sample.amount)); })
      .to("out");
  Lines state;
  {
    Harness harness(topology);
    harness.put(0, "A", 1, 0);
    harness.put(0, "B", 1, 1);
    harness.settle();
    state = without_topic_ids(export_state(harness, topology));
  }
  CHECK_THAT(state.at(3), ContainsSubstring("key_bytes") && ContainsSubstring(R"("value":{"value":"Infinity"})"));
  CHECK_THAT(state.at(4), ContainsSubstring(R"("value":{"value":2.0})"));
  Harness harness(topology);
  import_state(harness, topology, state);
  CHECK(without_topic_ids(export_state(harness, topology)) == state);
}

TEST_CASE("State that follows a source's partitions goes where Kafka's partitioner now puts its keys") {
  const mr::Topology topology = counts(mr::tumbling(10ms));
  Lines lines{R"({"kind":"source","topic":"in","partition":0,"offset":0,"watermark":0})"};
  Lines expected;
  Harness harness(topology, 5);
  for (const std::string key : {"a", "b", "c", "d", "e", "f", "g", "h"}) {
    const std::string placed =
        key < "e" ? fmt::format(R"("partition":{},"partitions":2,)", mr::detail::partition_for(key, 2)) : "";
    lines.push_back(
        fmt::format(R"({{"kind":"window","store":"counts",{}"key":"{}","start":0,"end":10,"value":6}})", placed, key));
    harness.put(mr::detail::partition_for(key, 5), key, 3);
    expected.push_back(key + "[0,10)=7");
  }
  const std::string stray = fmt::format(
      R"({{"kind":"window","store":"counts","partition":{},"partitions":2,"key":"a","start":0,"end":10,"value":1}})",
      1 - mr::detail::partition_for("a", 2));
  CHECK_THROWS_WITH(import_state(harness, topology, file_of({stray})), ContainsSubstring("Java partitioner"));
  {
    Harness lagging(topology, 5);
    lagging.put((mr::detail::partition_for("a", 5) + 1) % 5, "a", 3);
    CHECK_THROWS_WITH(import_state(lagging, topology, file_of(lines)), ContainsSubstring("would miss its key's state"));
  }

  import_state(harness, topology, file_of(lines));
  harness.put(4, "old", -1);
  for (std::int32_t partition = 0; partition < 5; ++partition) harness.put(partition, "z", 10);
  harness.settle();
  CHECK(harness.results() == expected);
  CHECK(harness.late() == Lines{"old@-1"});
}

TEST_CASE("An import into more partitions is refused if an unread record could become late") {
  const mr::Topology topology = counts(mr::tumbling(10ms));
  const Lines file = file_of({R"({"kind":"source","topic":"in","partition":0,"offset":0,"watermark":5})",
                              R"({"kind":"source","topic":"in","partition":1,"offset":0,"watermark":25})",
                              R"({"kind":"store","store":"counts","partition":0,"partitions":2,"closed_to":5})",
                              R"({"kind":"store","store":"counts","partition":1,"partitions":2,"closed_to":25})"});
  for (const std::int32_t behind : {0, 2}) {
    Harness harness(topology, 3);
    harness.put(behind, "a", 7);
    CHECK_THROWS_WITH(import_state(harness, topology, file), ContainsSubstring("could become late"));
  }

  // No watermark rises in the leading partition, or with as many partitions as before.
  for (const auto& [partitions, partition, time] : {std::tuple(3, 1, 27), {2, 0, 7}}) {
    Harness harness(topology, partitions);
    harness.put(partition, "a", time);
    import_state(harness, topology, file);
    harness.put(partition, "z", 100);
    harness.settle();
    CHECK(harness.results() == Lines{fmt::format("a[{},{})=1", time - 7, time + 3)});
  }
}

TEST_CASE("A window that had closed stays closed after an import with a longer lateness") {
  const mr::Window window = GENERATE(mr::tumbling(10ms), mr::session(5ms));
  const bool rekey = GENERATE(false, true);
  Lines state;
  {
    Harness before(counts(window, rekey));
    before.put("A", 1);
    before.put("A", 22);
    before.settle();
    REQUIRE(before.results().size() == 1);
    state = without_topic_ids(export_state(before, counts(window, rekey)));
  }
  const mr::Topology patient = counts(window.allowed_lateness(100ms), rekey);
  Harness after(patient);
  for (const int time : {1, 22, 6, 21, 1000}) after.put("A", time);
  import_state(after, patient, state);
  after.settle();
  REQUIRE(after.results().size() == 1);
  CHECK_THAT(after.results().front(), ContainsSubstring("=2"));
  CHECK(after.worker().counters().late == 1);
}

TEST_CASE("Sessions that a longer gap joins are merged in order of time, and no new record is lost") {
  const auto joined = [](mr::Duration gap) {
    mr::Topology topology;
    samples(topology, 30ms)
        .map([](const Sample& sample) { return std::to_string(sample.amount); })
        .group_by_key()
        .window(mr::session(gap))
        .reduce("joined", std::plus())
        .to("out");
    return topology;
  };
  const auto fill = [](Harness& harness, std::initializer_list<int> times) {
    for (const int time : times) harness.put(0, time == 0 || time == 1000 ? "B" : "A", time, time);
  };
  Lines state;
  {
    Harness before(joined(2ms));
    fill(before, {0, 20, 30, 40});
    before.settle();
    REQUIRE(before.results() == Lines{"B[0,0)=0"});
    state = without_topic_ids(export_state(before, joined(2ms)));
  }
  Harness after(joined(50ms));
  fill(after, {0, 20, 30, 40, 41, 1000});
  import_state(after, joined(50ms), state);
  after.settle();
  CHECK(after.results() == Lines{"A[20,41)=20304041"});
  CHECK_THAT(after.logged(),
             ContainsSubstring("had sessions with a gap of 2ms and now has sessions with a gap of 50ms"));
}

TEST_CASE("An import refuses each line that does not fit, and writes nothing") {
  mr::Topology topology;
  const auto amounts = samples(topology).map(&Sample::amount).group_by_key();
  amounts.window(mr::hopping(20ms, 10ms)).count("counts").to("out");
  amounts.window(mr::tumbling(10ms)).reduce("folds", std::plus()).to("out");
  amounts.window(mr::session(10ms)).min("least").to("out");
  amounts.window(mr::tumbling(10ms)).aggregate("plain", 0, [](int& count, std::int64_t) { ++count; }).to("out");
  Harness harness(topology, 2);
  const auto refusal = [&](const Lines& lines) -> std::string {
    try {
      import_state(harness, topology, lines);
    } catch (const mr::BadRecord& bad) {
      return bad.what();
    }
    return "";
  };
  const std::string source = R"({"kind":"source","topic":"in","partition":0)";
  const auto window = [](const char* store, const char* rest) {
    return fmt::format(R"({{"kind":"window","store":"{}","key":"A",{}}})", store, rest);
  };
  const std::string plain = window("plain", R"("start":0,"end":10,"value":1)");
  const std::vector<std::pair<Lines, std::string>> cases{
      {{"[]"}, "expected an object"},
      {{R"({"kind":"pane"})"}, "field 'kind'"},
      {{R"({"kind":"source","topic":"out","partition":0})"}, "does not read 'out'"},
      {{R"({"kind":"source","topic":"in","partition":2})"}, "has 2 partitions"},
      {{source + "}", source + "}"}, "an earlier line"},
      {{source + R"(,"offset":1001})"}, "offsets are 0 to 1000"},
      {{source + R"(,"ofset":1})"}, "field 'ofset'"},
      {{source + R"(,"topic_id":"gone"})"}, "delete topic_id"},
      {{window("cuonts", R"("start":0,"end":20,"value":1)")}, "It has: counts, folds, least, plain"},
      {{window("counts", R"("start":5,"end":25,"value":1)")}, "the nearest is 1970-01-01T00:00:00.000Z to"},
      {{window("counts", R"("start":0,"end":10,"value":1)")}, "no such window"},
      {{window("counts", R"("start":0,"end":20,"last_start":20,"value":1)")}, "field 'last_start'"},
      {{window("counts", R"("start":0,"end":20,"value":"one")")}, "field 'value': expected an integer"},
      {{window("counts", R"("start":0,"end":20,"value_bytes":"AAAA")")}, "field 'value_bytes'"},
      {{window("counts", R"("start":0,"end":20,"partition":2,"value":1)")}, "not one of 2 partitions"},
      {{window("counts", R"("start":0,"end":20,"shown":true,"value":1)")}, "only sessions"},
      {{window("counts", R"("start":0,"end":20)")}, "field 'value': it is missing"},
      {{window("folds", R"("start":0,"end":10,"value":null)")}, "it is empty"},
      {{window("least", R"("start":0,"end":10,"value":{})")}, "it is empty"},
      {{window("least", R"("start":1,"end":0,"value":{"value":1})")}, "field 'end'"},
      {{plain, plain}, "no merge function"},
      {{R"({"kind":"end"})"}, "after the end line"},
  };
  for (const auto& [lines, why] : cases) CHECK_THAT(refusal(file_of(lines)), ContainsSubstring(why));
  CHECK_THAT(refusal({plain}), ContainsSubstring("begins with its one header"));
  CHECK_THAT(refusal({R"({"kind":"header","version":3})"}), ContainsSubstring("has version 3"));
  CHECK_THAT(refusal({R"({"kind":"header","version":1})", plain}), ContainsSubstring("cut short"));
  CHECK(harness.log.records("app-in-changelog").empty());
}

TEST_CASE("Spilled elements are moved with their open windows, and are counted in retained ones") {
  namespace agg = mr::agg;
  const mr::Window window = GENERATE(mr::tumbling(20ms), mr::hopping(20ms, 10ms), mr::session(5ms));
  mr::Topology topology;
  windows(samples(topology), window)
      .aggregate("all", agg::all(agg::first(&Sample::amount), agg::count_distinct(&Sample::amount),
                                 agg::collect(&Sample::amount)))
      .retain(1h)
      .to("out");
  const auto run_to = [&](std::int64_t end, const Lines& state) {
    auto harness = std::make_unique<Harness>(topology);
    spill_early(harness->settings, 2);
    for (std::int64_t number = 0; number < end; ++number)
      harness->put(0, "a", number + number / 15 * 10, number * number % 11);
    if (!state.empty()) import_state(*harness, topology, state);
    harness->settle();
    return harness;
  };
  const auto first = run_to(40, {});
  const Lines state = without_topic_ids(export_state(*first, topology));
  CHECK(count_with(state, R"("kind":"elements")") > 0);
  CHECK(count_with(state, R"("more_distinct":[)") > 0);
  const auto second = run_to(100, state);
  CHECK(first->values() + second->values() == run_to(100, {})->values());

  const auto is_retained = [](const std::string& line) { return line.starts_with(R"({"kind":"result")"); };
  const Lines later = export_state(*second, topology);
  for (const std::string& line : state) CHECK((!is_retained(line) || std::ranges::count(later, line) == 1));
}

TEST_CASE("Cumulating windows go on after an export and an import") {
  mr::Topology topology;
  windows(samples(topology, 10ms), mr::cumulating(40ms, 10ms)).count("counts").retain(1s).to("out");
  Harness before(topology);
  for (const std::int64_t time : {1, 12, 25, 31}) before.put("A", time);
  before.settle();
  CHECK(before.results() == Lines{"A[0,10)=1", "A[0,20)=2"});
  const Lines exported = without_topic_ids(export_state(before, topology));

  Harness after(topology);
  for (const std::int64_t time : {1, 12, 25, 31, 28, 50}) after.put("A", time);
  import_state(after, topology, exported);
  after.settle();
  CHECK(after.results() == Lines{"A[0,30)=4", "A[0,40)=5"});
}
