#include <numeric>
#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/engine/query/answering.hpp>
#include <millrace/state/task_state.hpp>

#include "support/harness.hpp"

using namespace millrace::detail;
using Catch::Matchers::ContainsSubstring;

namespace {

using Sums = std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t>;

// A harness whose one store can be queried.
struct Asked : SnapshotRegistry {
  explicit Asked(const mr::Topology& topology, std::int32_t count = 1)
      : harness(topology, count), store(readable_stores(harness.plan()).at(0)), partitions(count) {
    harness.listeners = {this};
    std::iota(partitions.begin(), partitions.end(), 0);
  }

  QueryResult ask(const std::string& key, StoreQuery& question) const {
    append_key(key, question.key.emplace().data);
    return answer(*this, store, question, partitions, Urgency::none);
  }

  [[nodiscard]] std::optional<std::int64_t> row(const std::string& key, std::optional<std::int64_t> at = {}) const {
    StoreQuery question{.at = at};
    std::optional<std::int64_t> value;
    for (const KeyResult& holding : ask(key, question).holdings)
      store.present(question, holding, [&](const Record& record) { value = record.value_as<std::int64_t>(); });
    return value;
  }

  [[nodiscard]] Sums sums(const std::string& key, StoreQuery question = {}) const {
    Sums found;
    for (const KeyResult& holding : ask(key, question).holdings) {
      store.present(question, holding, [&](const Record& record) {
        const auto& window = record.value_as<mr::WindowResult<std::string, std::int64_t>>();
        CHECK(found.emplace(std::pair(millis(window.start), millis(window.end)), window.value).second);
      });
    }
    return found;
  }

  Harness harness;
  ReadableStore store;
  std::vector<std::int32_t> partitions;
};

Sums plain_sums(const mr::detail::WindowShape& shape, std::span<const Sample> records, const std::string& key) {
  std::map<std::int64_t, std::int64_t> by_time;
  for (const Sample& record : records) {
    if (record.key == key) by_time[millis(record.time)] += record.amount;
  }
  Sums sums;
  for (const auto& [time, amount] : by_time) {
    if (!shape.is_session) {
      for (std::int64_t start = time - shape.size.count() + 1; start <= time; ++start) {
        if (start % shape.hop.count() == 0) sums[{start, start + shape.size.count()}] += amount;
      }
    } else if (!sums.empty() && time - sums.rbegin()->first.second <= shape.gap.count()) {
      const auto last = sums.extract(std::prev(sums.end()));
      sums[{last.key().first, time}] = last.mapped() + amount;
    } else {
      sums[{time, time}] = amount;
    }
  }
  return sums;
}

// Without a cache, nearly all panes go into runs.
void use_runs(Harness& harness) {
  spill_early(harness.settings);
  harness.settings.cache_bytes = 0;
}

mr::Topology running_sums() {
  mr::Topology topology;
  std::ignore = samples(topology).group_by_key().sum("sums", &Sample::amount);
  return topology;
}

}  // namespace

TEST_CASE("At every commit, a key's open and retained windows are those of the committed input, even in mid-closing") {
  const mr::Window window =
      GENERATE(mr::tumbling(7ms), mr::hopping(10ms, 3ms), mr::hopping(64ms, 2ms), mr::session(4ms));
  for (unsigned seed = 0; seed < 6; ++seed) {
    CAPTURE(describe(window.shape()), seed);
    std::mt19937 random(seed);
    mr::Topology topology;
    windows(samples(topology, 10ms), window).sum("sums", &Sample::amount).retain(1h);
    Asked asked(topology);
    asked.harness.settings.firing_effort = 1 + random() % 3;
    if (seed % 2 == 1) use_runs(asked.harness);
    std::vector<Sample> records;
    for (std::int64_t number = 0; number < 80; ++number) {
      const std::string key(1, static_cast<char>('a' + random() % 3));
      const Sample& record = records.emplace_back(
          key, time_at(2 * number - 40 - static_cast<std::int64_t>(random() % 10)), 1 + random() % 1000);
      asked.harness.put(0, key, millis(record.time), record.amount);
      for (auto steps = random() % 12; steps > 0; --steps) asked.harness.worker().step();
      if (!asked.harness.worker().running()) continue;
      asked.harness.worker().commit();
      const auto committed = std::span(records).first(asked.harness.log.group_offsets().at({"in", 0}));
      Sums expected = plain_sums(window.shape(), committed, key);
      REQUIRE(asked.sums(key) == expected);

      const auto from = static_cast<std::int64_t>(random() % 200) - 80;
      const auto to = from + static_cast<std::int64_t>(random() % 40);
      std::erase_if(expected, [&](const auto& each) { return each.first.first < from || each.first.first >= to; });
      REQUIRE(asked.sums(key, {.from = from, .to = to}) == expected);
    }
    CHECK(asked.sums("a").size() > 5);
  }
}

TEST_CASE("A query counts the spilled elements of open windows, retained windows and rows") {
  const auto window =
      GENERATE(std::optional<mr::Window>(), mr::tumbling(40ms), mr::hopping(40ms, 10ms), mr::session(4ms));
  CAPTURE(window ? describe(window->shape()) : "no window");
  const auto distinct = mr::agg::count_distinct(&Sample::amount);
  mr::Topology topology;
  window ? void(windows(samples(topology, 10ms), *window).aggregate("distinct", distinct).retain(1h))
         : void(samples(topology).group_by_key().aggregate("distinct", distinct));
  Asked asked(topology);
  spill_early(asked.harness.settings, 2);
  std::mt19937 random(1);
  std::vector<Sample> records;
  const auto distinct_in = [&](std::int64_t from, std::int64_t to) {
    std::set<std::int64_t> amounts;
    for (const Sample& record : records) {
      if (millis(record.time) >= from && millis(record.time) < to) amounts.insert(record.amount);
    }
    return std::ssize(amounts);
  };
  for (std::int64_t number = 0; number < 100; ++number) {
    const Sample& record =
        records.emplace_back("a", time_at(2 * number + 10 - static_cast<std::int64_t>(random() % 10)), random() % 30);
    asked.harness.put(0, "a", millis(record.time), record.amount);
    asked.harness.settle();
    if (!window) {
      REQUIRE(asked.row("a") == distinct_in(0, 1000));
      continue;
    }
    const Sums found = asked.sums("a");
    REQUIRE(!found.empty());
    for (const auto& [bounds, count] : found)
      REQUIRE(count == distinct_in(bounds.first, bounds.second + (window->shape().is_session ? 1 : 0)));
  }
}

TEST_CASE("A query sees nothing before its commit, and no task while that goes back to its last one") {
  Asked asked(running_sums());
  Harness& harness = asked.harness;
  harness.put(0, "a", 1, 5);
  harness.settle();
  harness.put(0, "a", 2, 10);
  while (harness.worker().step() == Worker::Status::busy) {
  }
  REQUIRE(harness.worker().counters().read == 2);
  CHECK(asked.row("a") == 5);

  harness.log.on_moment = [&](MemoryLog::Moment moment) {
    CHECK(asked.row("a") == 5);
    if (moment == MemoryLog::Moment::before_commit) throw TransactionLost("as the test says");
  };
  REQUIRE_FALSE(harness.worker().commit());
  StoreQuery question{};
  CHECK(asked.ask("a", question).absent == std::vector{0});

  harness.log.on_moment = [](MemoryLog::Moment) {};
  harness.settle();
  CHECK(asked.row("a") == 15);
}

TEST_CASE("An answer has no watermark whose work is not yet done") {
  mr::Topology topology;
  samples(topology, 100ms).group_by_key().sum("sums", &Sample::amount).retain(1h);
  Asked asked(topology);
  asked.harness.settings.firing_effort = 2;
  for (int time = 0; time < 50; ++time) asked.harness.put("a", time);
  asked.harness.settle();
  asked.harness.put("b", 500);
  std::set<std::optional<std::int64_t>> seen;
  for (int step = 0; step < 200; ++step) {
    if (step == 15) asked.harness.crash(Harness::Disk::lost);
    asked.harness.worker().step();
    asked.harness.worker().commit();
    StoreQuery question{};
    seen.insert(asked.row("a"));
    REQUIRE((asked.ask("a", question).watermark == 400) <= (asked.row("a") == 50));
  }
  StoreQuery question{};
  CHECK(asked.ask("a", question).watermark == 400);
  CHECK(seen.size() > 10);
}

TEST_CASE("Pages that are put together from several workers give each key once, in order") {
  const bool windowed = GENERATE(false, true);
  const std::string prefix = GENERATE("", "a", "b1", "nothing");
  const std::int32_t limit = GENERATE(1, 7, 1000);
  mr::Topology topology = running_sums();
  if (windowed) windows(samples(topology = {}, 5ms), mr::hopping(20ms, 10ms)).count("counts").retain(1h);
  Asked asked(topology, 3);
  if (GENERATE(false, true)) use_runs(asked.harness);
  std::set<std::string> expected;
  for (int number = 0; number < 100; ++number) {
    const std::string key = (number % 2 == 0 ? "a" : "b") + std::to_string(number % 60);
    asked.harness.put(number % 60 % 3, key, number);
    if (key.starts_with(prefix)) expected.insert(key);
  }
  asked.harness.settle();

  Lines found;
  StoreQuery question{.prefix = asked.store.prefix_for(prefix), .limit = limit};
  do {
    QueryResult page = answer(asked, asked.store, question, std::array{0, 2});
    page.merge(answer(asked, asked.store, question, std::array{1}), limit);
    REQUIRE(std::ssize(page.holdings) <= limit);
    for (const KeyResult& holding : page.holdings)
      read_ordered(type_of<std::string>(), holding.key.data, &found.emplace_back());
    question.after = page.stopped_at;
  } while (question.after);
  CHECK(found == Lines(expected.begin(), expected.end()));
}

TEST_CASE("A key with too many windows gives the first of them, and says where to go on") {
  mr::Topology topology;
  windows(samples(topology, 100ms), mr::tumbling(1ms)).count("counts").retain(1h);
  Asked asked(topology);
  for (int time = 0; time < 2050; ++time) asked.harness.put("a", time);
  asked.harness.settle();
  StoreQuery question{};
  const KeyResult first = asked.ask("a", question).holdings.at(0);
  CHECK(first.cells.size() == most_windows);
  CHECK(first.cells.front().final);
  CHECK_FALSE(first.cells.back().final);
  CHECK(first.next_from == 2000);
  CHECK(asked.sums("a", {.from = 2000}).size() == 50);
  CHECK_THROWS_AS(answer(asked, asked.store, question, asked.partitions, Urgency::at_once), TakesLonger);
}

TEST_CASE("A retained table tells what a row was at any time within its retention, and forgets the rest") {
  mr::Topology topology;
  samples(topology)
      .event_sourced("balance", std::int64_t{0}, [](std::int64_t& sum, const Sample& event) { sum += event.amount; })
      .retain(100ms);
  Asked asked(topology);
  for (const std::int64_t time : {10, 20, 30}) asked.harness.put(0, "a", time, time);
  asked.harness.settle();
  CHECK(asked.row("a", 9) == std::nullopt);
  CHECK(asked.row("a", 10) == 10);
  CHECK(asked.row("a", 29) == 30);
  CHECK(asked.row("a", 1000) == 60);

  asked.harness.put("b", 125);
  asked.harness.settle();
  asked.harness.crash(Harness::Disk::lost);
  asked.harness.settle();
  CHECK(asked.row("a", 25) == 30);
  StoreQuery early{.at = 24};
  CHECK_THAT(asked.ask("a", early).not_retained, ContainsSubstring("none for times before 1970-01-01T00:00:00.025Z"));
  const auto is_version = [](const auto& entry) {
    return entry.first.starts_with(TaskState::prefix_of("balance-versions", 'v'));
  };
  CHECK(std::ranges::count_if(asked.harness.backends.tasks().at("in-0").written, is_version) == 3);
}

TEST_CASE("A task that is far ahead does not refuse for a row of one that lags, and no older row passes for absent") {
  const auto balances = [](bool retained) {
    mr::Topology topology;
    const auto table =
        samples(topology).event_sourced("balance", std::int64_t{0}, [](std::int64_t& sum, const Sample&) { ++sum; });
    if (retained) table.retain(100ms);
    return topology;
  };
  Asked asked(balances(false), 2);
  asked.harness.put(1, "old", 0);
  asked.harness.settle();
  asked.harness.upgrade(balances(true));
  asked.store = readable_stores(asked.harness.plan()).at(0);
  asked.harness.put(0, "ahead", 5000);
  asked.harness.put(1, "a", 10);
  asked.harness.settle();
  CHECK(asked.row("a", 10) == 1);
  StoreQuery question{.at = 5000};
  CHECK_THAT(asked.ask("old", question).not_retained, ContainsSubstring("has not changed since"));
}

TEST_CASE("A key's windows end early when they are large") {
  mr::Topology topology;
  std::ignore = windows(samples(topology, 1s), mr::tumbling(1ms))
                    .aggregate("texts", std::string(300'000, 'x'), [](std::string&, const Sample&) {});
  Asked asked(topology);
  for (int time = 0; time < 10; ++time) asked.harness.put("a", time);
  asked.harness.settle();
  StoreQuery question{};
  CHECK(asked.ask("a", question).holdings.at(0).next_from == 4);
}
