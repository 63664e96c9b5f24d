// Compares replays of a range of time with slices of full replays. A failure shows its seed.
#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include "support/harness.hpp"
#include "support/process.hpp"
#include "support/range_replay.hpp"

using Catch::Matchers::ContainsSubstring;
using mr::detail::Emit;
using mr::detail::millis;
using mr::detail::Plan;
using mr::detail::time_after_all;
using mr::detail::time_at;
using mr::detail::time_before_all;
using Stored = mr::detail::MemoryLog::Stored;

namespace {

enum class Kind { tumbling, hopping, session };

mr::Time time_of(const std::string& value, const char* member) {
  return mr::TextRules().time(mr::Json::parse(value)[member]);
}

// Hours of records on a grid of minutes, so that many fall on bounds, and ranges that cut through them.
class History {
 public:
  explicit History(unsigned seed) : random_(seed), partitions_(static_cast<std::int32_t>(between(1, 3))) {
    for (std::int32_t partition = 0; partition < partitions_; ++partition) {
      mr::Time clock = origin + minutes(0, 1) * between(0, 500);
      for (std::int64_t left = between(0, 150); left > 0; --left) {
        clock += between(0, 20) == 0 ? minutes(0, 40) : minutes(0, 5);
        const mr::Time time = clock - (between(0, 3) == 0 ? minutes(0, 40) : 0ms) - mr::Duration(between(0, 1));
        const std::string key = fmt::format("{}-{}", between(0, 2), partition);
        records_.push_back(
            {.key = key,
             .value = fmt::format(R"({{"key":"{}","time":{},"amount":{}}})", key, millis(time), between(1, 1000)),
             .timestamp = time + minutes(-60, 60),
             .partition = partition});
      }
    }
    const std::int64_t open_end = between(0, 5);
    const mr::Time start = origin + minutes(-20, 400);
    from = open_end == 0 ? time_before_all : start;
    to = open_end == 1 ? time_after_all : start + minutes(1, 200);
  }

  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(random_() % (high - low + 1));
  }
  mr::Duration minutes(std::int64_t low, std::int64_t high) { return std::chrono::minutes(between(low, high)); }

  mr::Window window(Kind kind) {
    const mr::Duration lateness = minutes(0, 1) * between(0, 15);
    if (kind == Kind::session) return mr::session(minutes(0, 20)).allowed_lateness(lateness);
    const std::int64_t size = between(1, 90);
    return mr::hopping(minutes(size, size), minutes(kind == Kind::tumbling ? size : 1 + size / 8, size))
        .offset(minutes(-30, 30))
        .allowed_lateness(lateness);
  }

  template <class Stream>
  auto group(const Stream& stream) {
    const auto first_letter = [](const std::string& key, const auto&) { return key.substr(0, 1); };
    return between(0, 1) == 1 ? stream.group_by(first_letter) : stream.group_by_key();
  }

  // A topic's values after a replay that, as on Kafka, starts each partition by timestamp.
  std::map<std::string, Lines> replayed(const mr::Topology& topology, mr::Time first, mr::Time end) {
    Harness harness(topology, partitions_);
    const Plan plan = ranged(topology, first, end);
    harness.settings.batch_records = between(1, 8);
    std::vector<bool> begun(partitions_);
    for (const Stored& record : records_) {
      if (record.timestamp >= plan.subtopologies().front().inputs.front().read_from) begun[record.partition] = true;
      // The offsets must stay the same, because late records show them.
      harness.log.append("in", begun[record.partition] ? record : Stored{.partition = record.partition});
    }
    const mr::detail::Counters counters = replay(harness, plan);
    passed_over += counters.null_values;
    left_unread += records_.size() - counters.read;
    std::map<std::string, Lines> outputs;
    for (const std::string& topic : plan.sink_topics()) outputs[topic] = sorted(harness.values(topic));
    return outputs;
  }

  [[nodiscard]] Lines whole_windows(Lines results, const mr::Window& window) const {
    const mr::detail::WindowShape& shape = window.shape();
    std::erase_if(results, [&](const std::string& result) {
      if (result == "(null)") return false;
      const mr::Time start = time_of(result, "start");
      const mr::Time end = time_of(result, "end");
      return shape.is_session ? !(from <= start - shape.gap && end < to) : !(from <= start && end <= to);
    });
    return results;
  }

  [[nodiscard]] Lines timely(Lines records) const {
    std::erase_if(records, [&](const std::string& record) {
      return time_of(record, "time") < from || time_of(record, "time") >= to;
    });
    return records;
  }

  mr::Time from;
  mr::Time to;
  std::size_t passed_over = 0;
  std::size_t left_unread = 0;

 private:
  static constexpr mr::Time origin{std::chrono::days(20'000)};

  std::mt19937 random_;
  std::int32_t partitions_;
  std::vector<Stored> records_;
};

Lines finals(Lines results) {
  std::erase_if(results, [](const std::string& line) { return line.find(R"("final":true)") == std::string::npos; });
  return results;
}

}  // namespace

TEST_CASE("A ranged replay equals the same slice of a full one, for every kind of window and of result") {
  const Kind kind = GENERATE(Kind::tumbling, Kind::hopping, Kind::session);
  const Emit emit = GENERATE(Emit::final, Emit::on_time, Emit::updates);
  std::size_t results = 0;
  std::size_t late = 0;
  std::size_t passed_over = 0;
  std::size_t left_unread = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    CAPTURE(kind, emit, seed);
    History history(seed);
    const mr::Window window = history.window(kind);
    mr::Topology topology;
    const Samples stream = samples(topology, history.minutes(0, 8));
    const auto windowed = history.group(stream).window(window);
    if (emit == Emit::final) {
      windowed.sum("sums", &Sample::amount).to("out");
    } else {
      (emit == Emit::on_time ? windowed.emit_on_time() : windowed.emit_updates())
          .sum("sums", &Sample::amount)
          .to("out");
    }
    if (history.between(0, 1) == 0) windowed.late().to("late");
    if (history.between(0, 4) == 0) stream.to("copy");

    auto full = history.replayed(topology, time_before_all, time_after_all);
    auto part = history.replayed(topology, history.from, history.to);
    REQUIRE(finals(part["out"]) == history.whole_windows(finals(full["out"]), window));
    REQUIRE(part["out"] == history.whole_windows(part["out"], window));
    REQUIRE(part["late"] == history.timely(full["late"]));
    REQUIRE(part["copy"] == history.timely(full["copy"]));
    results += part["out"].size();
    late += part["late"].size();
    passed_over += history.passed_over;
    left_unread += history.left_unread;
  }
  CHECK(results > 500);
  CHECK(late > 10);
  CHECK(passed_over > 500);
  CHECK(left_unread > 500);
}

TEST_CASE("A ranged replay equals the same slice of a full one, for windows over the results of windows") {
  const Kind first = GENERATE(Kind::tumbling, Kind::hopping, Kind::session);
  const Kind second = GENERATE(Kind::tumbling, Kind::hopping, Kind::session);
  std::size_t results = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    CAPTURE(first, second, seed);
    History history(seed);
    const mr::Window inner = history.window(first);
    const mr::Window outer = history.window(second);
    mr::Topology topology;
    const auto sums = history.group(samples(topology, history.minutes(0, 8)))
                          .window(inner)
                          .sum("inner", &Sample::amount)
                          .assign_by_end()
                          .to_stream();
    if (history.between(0, 1) == 0) sums.map([](const auto& result) { return result; }).to("inner");
    history.group(sums).window(outer).sum("outer", [](const auto& result) { return result.value; }).to("outer");

    auto full = history.replayed(topology, time_before_all, time_after_all);
    auto part = history.replayed(topology, history.from, history.to);
    REQUIRE(part["inner"] == history.whole_windows(full["inner"], inner));
    REQUIRE(part["outer"] == history.whole_windows(full["outer"], outer));
    results += part["outer"].size();
  }
  CHECK(results > 300);
}

TEST_CASE("A window that the start of a range cuts gives no result") {
  mr::Topology topology;
  count_to_topics(windows(samples(topology), mr::tumbling(10ms)));
  Harness harness(topology);
  for (const int time : {1, 6, 11}) harness.put("A", time);
  replay(harness, ranged(topology, time_at(5), time_after_all));
  CHECK(harness.results() == Lines{"A[10,20)=1"});
}

TEST_CASE("A window that a range cuts reaches no callback either") {
  mr::Topology topology;
  Lines seen;
  const auto note = [&](const auto& result) {
    seen.push_back(
        spell(result.key, millis(result.start), millis(result.end), result.final, std::to_string(result.value)));
    return result;
  };
  windows(samples(topology), mr::hopping(10ms, 5ms)).count("counts").to_stream().map(note).to("out");
  Harness harness(topology);
  for (const int time : {6, 11, 16, 21}) harness.put("A", time);
  replay(harness, ranged(topology, time_at(10), time_at(20)));
  CHECK(seen == Lines{"A[10,20)=2"});
}

TEST_CASE("Reading ends with the record that closes the last window of the range") {
  mr::Topology topology;
  windows(samples(topology, 2ms), mr::tumbling(10ms).allowed_lateness(3ms)).count("counts").to("out");
  Harness harness(topology);
  harness.settings.batch_records = 1;
  for (const int time : {1, 14, 2, 15, 3, 16}) harness.put("A", time);
  CHECK(replay(harness, ranged(topology, time_before_all, time_at(19))).read == 4);
  CHECK(harness.results() == Lines{"A[0,10)=2"});
}

TEST_CASE("A range has the late records that come within an hour of its last window, whatever the size of a batch") {
  mr::Topology topology;
  count_to_topics(windows(samples(topology), mr::tumbling(10ms)));
  Harness harness(topology);
  harness.settings.batch_records = GENERATE(1, 100);
  for (const int time : {1, 3'600'000, 2, 15, 3'700'000, 3}) harness.put("A", time);
  CHECK(replay(harness, ranged(topology, time_at(0), time_at(10))).late == 1);
  CHECK(harness.late() == Lines{"A@2"});
}

TEST_CASE("An empty range is refused, and one that holds no whole window draws a warning") {
  mr::Topology topology;
  count_to_topics(windows(samples(topology), mr::tumbling(10ms)));
  const Harness harness(topology);
  CHECK_THROWS_WITH(ranged(topology, time_at(5), time_at(5)), ContainsSubstring("must be before --to"));
  ranged(topology, time_at(0), time_at(10));
  ranged(topology, time_before_all, time_at(10));
  ranged(topology, time_at(0), time_after_all);
  CHECK(harness.logged().empty());
  ranged(topology, time_at(1), time_at(19));
  CHECK_THAT(harness.logged(), ContainsSubstring("store 'counts' gives no result"));
}
