// Records go through the operators in batches. Nothing that a user sees may depend on that.
#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include <millrace/engine/metrics/recorder.hpp>

#include "support/harness.hpp"
#include "support/process.hpp"

using Catch::Matchers::ContainsSubstring;

namespace {

enum Stage : std::uint8_t { decoding, filtering, mapping, grouping, adding, stages };

// Each record's amount is its offset. `failing` has the offset at which each stage throws, or -1.
std::string error_when(const std::array<std::int64_t, stages>& failing, bool repartitions) {
  const auto passed = [failing](Stage stage, const Sample& sample) {
    if (sample.amount == failing[stage]) throw std::runtime_error(fmt::format("stage {} fails", int{stage}));
    return sample;
  };
  mr::Topology topology;
  const Samples mapped = samples(topology)
                             .filter([=](const Sample& sample) { return passed(filtering, sample).amount != 1; })
                             .map_values([=](const Sample& sample) { return passed(mapping, sample); });
  const auto groups = repartitions ? mapped.group_by([=](const Sample& sample) { return passed(grouping, sample).key; })
                                   : mapped.group_by_key();
  groups.window(mr::tumbling(1s))
      .aggregate("sums", mr::agg::sum([=](const Sample& sample) { return passed(adding, sample).amount; }))
      .to("out");
  Harness harness(topology);
  for (std::int64_t offset = 0; offset < 20; ++offset)
    offset == failing[decoding] ? harness.put_raw("a", "not JSON") : harness.put(0, "a", offset, offset);
  try {
    harness.settle();
  } catch (const mr::Error& error) {
    return error.what();
  }
  return "no error";
}

// Points to memory that the next call of a function reuses. Its declaration leaves the pointer out.
struct Borrowed {
  int number = 0;
  const std::string* text = nullptr;
};

struct View {
  std::string_view text;
};

}  // namespace

BOOST_HANA_ADAPT_STRUCT(Borrowed, number);

TEST_CASE("Results, late records and the order where branches meet are the same in batches as one at a time") {
  mr::Topology topology;
  const Samples kept = samples(topology, 20ms)
                           .filter([](const Sample& sample) { return sample.amount % 5 != 0; })
                           .map_values([](Sample sample) { return sample.amount *= 2, sample; });
  const int variant = GENERATE(range(0, 5));
  if (variant == 0) {
    kept.filter([](const Sample& sample) { return sample.amount % 3 == 0; }).merge(kept).to("late");
    count_to_topics(windows(kept, mr::tumbling(50ms)));
  } else {
    const mr::Window window = variant % 2 == 0 ? mr::tumbling(50ms) : mr::hopping(50ms, 20ms);
    const SampleWindows windowed = windows(kept, window, variant > 2);
    windowed.aggregate("sums", mr::agg::sum(&Sample::amount)).to("out");
    windowed.late().to("late");
  }

  const auto run = [&](std::size_t batch_records) {
    Harness harness(topology);
    harness.settings.batch_records = batch_records;
    std::mt19937 random(variant);
    for (std::int64_t number = 0; number < 1000; ++number) {
      // Some records are too large to share a batch, and some have no value.
      const std::string key(random() % 40 == 0 ? 2000 : 1, static_cast<char>('a' + random() % 4));
      const auto delay = static_cast<std::int64_t>(random() % (random() % 10 == 0 ? 150 : 20));
      random() % 30 == 0 ? harness.put_raw(key, std::nullopt) : harness.put(0, key, 200 + number - delay, number);
    }
    harness.replay();
    return std::pair(sorted(harness.values("out")), harness.values("late"));
  };
  const auto one_at_a_time = run(1);
  CHECK(one_at_a_time.first.size() > 15);
  CHECK(one_at_a_time.second.size() > 15);
  CHECK(run(512) == one_at_a_time);
}

TEST_CASE("An error names the earliest record that fails, even if a later one fails in an earlier operator") {
  const int first = GENERATE(range(0, int{stages}));
  const int second = GENERATE(range(0, int{stages}));
  const bool repartitions = first == grouping || second == grouping;
  std::array<std::int64_t, stages> failing{-1, -1, -1, -1, -1};
  failing.at(second) = 12;
  failing.at(first) = 7;
  CAPTURE(first, second);
  CHECK_THAT(error_when(failing, repartitions),
             ContainsSubstring("offset 7") &&
                 ContainsSubstring(first == decoding ? "bad record" : fmt::format("stage {} fails", first)));
}

TEST_CASE("A function may return a reference or a pointer to memory that it reuses") {
  mr::Topology topology;
  std::string reused;
  const auto describe = [&](const Sample& sample) -> const std::string& { return reused = sample.key + "!"; };
  const bool by_pointer = GENERATE(false, true);
  if (by_pointer) {
    samples(topology)
        .map_values([&](const Sample& sample) { return Borrowed{0, &describe(sample)}; })
        .map_values([](const Borrowed& borrowed) { return *borrowed.text; })
        .to("out");
  } else {
    samples(topology).map_values(describe).to("out");
  }
  Harness harness(topology);
  for (const char* key : {"a", "b", "c"}) harness.put(key, 1);
  harness.settle();
  CHECK(harness.values() == Lines{"a!", "b!", "c!"});
}

TEST_CASE("A codec may return a view of memory that it reuses") {
  std::string reused;
  const auto codec = mr::custom_codec<View>([](const View& view) { return std::string(view.text); },
                                            [&](std::string_view bytes) { return View{reused = bytes}; });
  mr::Topology topology;
  topology.stream<View>("in", {.codec = codec}).map_values(&View::text).to("out");
  Harness harness(topology);
  for (const char* value : {"a", "b", "c"}) harness.put_raw("key", value);
  harness.settle();
  CHECK(harness.values() == Lines{"a", "b", "c"});
}

TEST_CASE("A map that makes large values does not hold a whole batch of them") {
  int made = 0;
  int most_ahead = 0;
  mr::Topology topology;
  samples(topology)
      .map_values([&](const Sample&) { return ++made, std::vector<std::int64_t>(20'000); })
      .peek([&, seen = std::make_shared<int>()](const auto&) { most_ahead = std::max(most_ahead, made - (*seen)++); })
      .map_values([](const std::vector<std::int64_t>& numbers) { return numbers.size(); })
      .to("out");
  Harness harness(topology);
  for (int number = 0; number < 40; ++number) harness.put("a", number);
  harness.settle();
  CHECK(harness.values() == Lines(40, "20000"));
  CHECK(most_ahead == 2);
}

TEST_CASE("Monitoring shows the key of every late record in a batch") {
  mr::Topology topology;
  count_to_topics(windows(samples(topology), mr::tumbling(10ms)));
  Harness harness(topology);
  mr::detail::MetricsRecorder recorder(harness.plan(), harness.clock);
  harness.listeners = {&recorder};
  for (const auto& [key, time] : {std::pair("a", 100), {"b", 1}, {"c", 100}, {"d", 2}, {"e", 100}})
    harness.put(key, time);
  harness.settle();

  const mr::detail::Report report = make_report(harness.worker(), &recorder);
  REQUIRE(report.late.size() == 2);
  CHECK(report.late[0].key == "d");
  CHECK(report.late[1].key == "b");
  harness.crash(Harness::Disk::kept);
}
