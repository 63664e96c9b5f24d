// Values that outgrow a Kafka record or the cache.
#include <set>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include <millrace/engine/recovery/changelog_record.hpp>

#include "support/harness.hpp"

using namespace millrace::detail;

namespace {

const std::string changelog = "app-in-changelog";

// The row is a text as long as the key's last amount. The result is the length of the row that it has replaced.
mr::Topology resized_rows() {
  mr::Topology topology;
  const auto processor = samples(topology).processor("resize");
  const auto rows = processor.store<std::string>("rows");
  const auto out = processor.output<std::size_t>();
  processor.on_record([=](mr::Context<std::string>& context, const Sample& sample) {
    std::string& row = context[rows].update(context.key());
    context.send(out, static_cast<std::size_t>(std::ranges::count(row, 'x')));
    row.assign(sample.amount, 'x');
    if (sample.amount == 0) context[rows].erase(context.key());
  });
  out.to("out");
  return topology;
}

std::size_t live_fragments(const MemoryLog& log) {
  std::set<std::string> live;
  for (const auto& record : log.records(changelog)) {
    if (is_fragment_key(*record.key)) record.value ? void(live.insert(*record.key)) : void(live.erase(*record.key));
  }
  return live.size();
}

std::size_t size_of(const MemoryLog::Stored& record) {
  return record.key.value_or("").size() + record.value.value_or("").size();
}

std::size_t logged_bytes(const MemoryLog& log) {
  std::size_t bytes = 0;
  for (const auto& record : log.records(changelog)) bytes += size_of(record);
  return bytes;
}

std::string visitor_of(const Sample& sample) { return fmt::format("{:036}", sample.amount); }

}  // namespace

TEST_CASE("A value of any size comes back from the changelog, and leaves no fragment behind when it shrinks") {
  const auto disk = GENERATE(Harness::Disk::kept, Harness::Disk::lost);
  Harness harness(resized_rows());
  harness.log.largest_record = 1000;
  harness.log.fetch_limit = [](const std::string&, std::int32_t) { return 3; };
  Lines expected{"0"};
  for (const std::int64_t size : {5000, 20'000, 3000, 10, 2500, 0}) {
    CAPTURE(size);
    harness.put(0, "a", 0, size);
    harness.settle();
    CHECK(harness.values() == expected);
    expected.push_back(std::to_string(size));
    CHECK(std::cmp_equal(live_fragments(harness.log), size < 1000 ? 0 : size / 970 + 1));
    for (const auto& record : harness.log.records(changelog)) REQUIRE(size_of(record) <= 1000);
    harness.log.compact(changelog);
    harness.crash(disk);
  }
}

TEST_CASE("A restore that is interrupted amid a value's fragments loses nothing") {
  for (int steps = 1; steps < 20; ++steps) {
    CAPTURE(steps);
    Harness harness(resized_rows());
    harness.log.largest_record = 1000;
    harness.put(0, "a", 0, 20'000);
    harness.settle();
    harness.crash(Harness::Disk::lost);
    harness.log.fetch_limit = [](const std::string&, std::int32_t) { return 2; };
    for (int step = 0; step < steps; ++step) harness.worker().step();
    harness.upgrade(resized_rows());
    harness.put(0, "a", 0, 1);
    harness.settle();
    CHECK(harness.values() == Lines{"0", "20000"});
  }
}

TEST_CASE("A value that lacks a fragment stops the run") {
  Harness harness(resized_rows());
  harness.log.largest_record = 1000;
  harness.put(0, "a", 0, 5000);
  harness.settle();
  harness.crash(Harness::Disk::lost);
  const auto records = harness.log.records(changelog);
  const auto fragment = std::ranges::find_if(records, [](const auto& record) { return is_fragment_key(*record.key); });
  harness.log.append(changelog, {.key = fragment->key});
  harness.log.append(changelog, records.back());
  harness.log.compact(changelog);
  harness.put(0, "a", 0, 1);
  CHECK_THROWS_WITH(harness.settle(), Catch::Matchers::ContainsSubstring("store 'rows': stored data is cut short"));
}

TEST_CASE("A record of any size crosses a repartition, whenever its reader commits and crashes") {
  const auto policy = GENERATE(mr::OnBadRecord::stop, mr::OnBadRecord::dead_letter);
  mr::Topology topology;
  samples(topology)
      .map_values([](const Sample& sample) { return std::string(sample.amount, 'x'); })
      .repartition("large")
      .map_values([](const std::string& text) {
        if (text.size() == 1) throw std::runtime_error("this one turns savepoints on");
        return text.size();
      })
      .to("out");
  Harness harness(topology);
  harness.on_bad_record(policy);
  harness.log.largest_record = 1000;
  if (policy == mr::OnBadRecord::dead_letter) harness.put(0, "a", 0, 1);
  for (const std::int64_t size : {5000, 10, 700}) harness.put(0, "a", 0, size);
  for (int round = 0; round < 40; ++round) {
    for (int step = 0; step < 25; ++step) harness.worker().step();
    harness.worker().commit();
    if (round % 2 == 1) harness.crash(Harness::Disk::lost);
  }
  harness.settle();
  CHECK(harness.values() == Lines{"5000", "10", "700"});
  for (const auto& record : harness.log.records("app-large-repartition")) CHECK(size_of(record) <= 1000);
}

TEST_CASE("A commit writes only what a large collection has gained") {
  namespace agg = mr::agg;
  const auto window = GENERATE(mr::tumbling(1h), mr::hopping(1h, 30min), mr::session(1h));
  mr::Topology topology;
  windows(samples(topology), window)
      .aggregate("all", agg::all(agg::count_distinct(visitor_of), agg::collect(visitor_of),
                                 agg::top_k(2000, &Sample::amount, visitor_of)))
      .to_stream()
      .map([](const auto& result) {
        const auto& [distinct, all, top] = result.value;
        return fmt::format("{} {} {} {}", distinct, all.size(), top.size(), std::stoi(top.back()));
      })
      .to("out");
  Harness harness(topology);
  for (std::int64_t number = 0; number < 10'000; ++number) harness.put(0, "a", 0, number % 5000);
  harness.settle();
  const std::size_t before = logged_bytes(harness.log);
  harness.put(0, "a", 0, 5000);
  harness.settle();
  CHECK(logged_bytes(harness.log) - before < 60'000);  // All the elements take over a megabyte.
  harness.crash(Harness::Disk::lost);
  harness.put(0, "z", 100'000'000);
  harness.settle();
  CHECK(harness.values().at(0) == "5001 10001 2000 4000");
}

TEST_CASE("An accumulator that outgrows the cache stays in it, and is not committed after every batch") {
  mr::Topology topology;
  using Seen = std::set<std::string>;
  windows(samples(topology), mr::tumbling(1h))
      .aggregate("seen", Seen(), [](Seen& seen, const Sample& sample) { seen.insert(visitor_of(sample)); })
      .to_stream()
      .map([](const auto& result) { return result.value.size(); })
      .to("out");
  Harness harness(topology);
  harness.settings.cache_bytes = 400'000;
  harness.settings.batch_records = 16;
  for (std::int64_t number = 0; number < 20'000; ++number) harness.put(0, "a", 0, number);
  harness.put(0, "z", 100'000'000);
  harness.settle();
  CHECK(harness.values() == Lines{"20000"});
  CHECK(std::ranges::count_if(harness.log.records(changelog),
                              [](const auto& each) { return each.key == checkpoint_key; }) < 20);
  CHECK_THAT(harness.logged(), Catch::Matchers::ContainsSubstring("may exceed --memory"));
}

TEST_CASE("A change of the type that count_distinct counts is refused") {
  const auto counting = []<class Integer>(Integer /*example*/) {
    mr::Topology topology;
    const auto amount = [](const Sample& sample) { return static_cast<Integer>(sample.amount); };
    windows(samples(topology), mr::tumbling(1h)).aggregate("visitors", mr::agg::count_distinct(amount)).to("out");
    return topology;
  };
  Harness harness(counting(std::int32_t()));
  harness.put("a", 0);
  harness.settle();
  harness.upgrade(counting(std::uint64_t()));
  CHECK_THROWS_WITH(harness.settle(), Catch::Matchers::ContainsSubstring("[values of count_distinct 1]"));
}
