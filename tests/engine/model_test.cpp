// Seeded random inputs, settings and faults, held to the model. A failure shows its seed.
#include <map>
#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "engine/model.hpp"
#include "support/process.hpp"

using mr::detail::Emit;
using Moment = mr::detail::MemoryLog::Moment;

namespace {

enum class Kind { tumbling, hopping, session };
struct Crash {};

template <bool Final>
void add_sums(const mr::Windowed<std::string, std::int64_t, Final>& windowed, bool combines) {
  (combines ? windowed.sum("sums") : windowed.reduce("sums", std::plus())).retain(30ms).to("out");
}

class Scenario {
 public:
  Scenario(unsigned seed, Kind kind, Emit emit, std::int32_t most_partitions)
      : random_(seed),
        partitions_(static_cast<std::int32_t>(between(1, most_partitions))),
        max_delay_(between(0, 8)),
        rekey_(between(0, 1) == 1),
        window_(random_window(kind)),
        model(window_, emit, max_delay_, partitions_),
        harness(topology(emit), partitions_),
        clocks_(partitions_, between(-100, 100)) {
    harness.settings.batch_records = between(1, 8);
    harness.settings.firing_effort = between(0, 1) == 1 ? between(1, 3) : 1000;
    harness.settings.frame_bytes = between(0, 1) == 1 ? 50 : 10'000;
    harness.settings.cache_bytes = between(0, 1) == 1 ? between(0, 3000) : 1'000'000;
  }

  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(random_() % (high - low + 1));
  }

  void put_random() {
    const auto partition = static_cast<std::int32_t>(between(0, partitions_ - 1));
    clocks_[partition] += between(0, 20) == 0 ? between(0, 60) : between(0, 3);
    const std::int64_t time = clocks_[partition] - (between(0, 3) == 0 ? between(0, 30) : 0);
    put(partition, std::string(1, static_cast<char>('a' + between(0, 3))), time);
  }

  // Closes every window but those of these records.
  void put_last() {
    for (std::int32_t partition = 0; partition < partitions_; ++partition) put(partition, "z", 100'000);
  }

  // Steps the worker amid stalls, aborted and in-doubt commits, crashes and lost disks.
  void suffer(std::int64_t steps) {
    harness.log.fetch_limit = [&](const std::string&, std::int32_t) { return between(0, 4); };
    harness.log.on_moment = [&](Moment moment) {
      if (between(0, moment == Moment::write ? 300 : 15) != 0) return;
      if (between(0, 1) == 0) throw mr::detail::TransactionLost("by chance");
      crashed_ = true;
      throw Crash();
    };
    for (; steps > 0; --steps) {
      harness.clock.time += mr::Duration(between(0, 400));
      try {
        harness.worker().step();
      } catch (...) {
        if (!crashed_) throw;
      }
      if (std::exchange(crashed_, false) || between(0, 100) == 0) crash();
    }
    harness.log.fetch_limit = nullptr;
    harness.log.on_moment = nullptr;
  }

  void crash() { harness.crash(between(0, 2) == 0 ? Harness::Disk::lost : Harness::Disk::kept); }

 private:
  mr::Window random_window(Kind kind) {
    const mr::Duration size(between(1, 20));
    const mr::Duration lateness(between(0, 1) * between(0, 15));
    if (kind == Kind::session) return mr::session(size - 1ms).allowed_lateness(lateness);
    const mr::Duration hop = kind == Kind::tumbling ? size : mr::Duration(between(1, size.count()));
    return mr::hopping(size, hop).offset(mr::Duration(between(-30, 30))).allowed_lateness(lateness);
  }

  mr::Topology topology(Emit emit) {
    mr::Topology topology;
    const auto amounts = samples(topology, mr::Duration(max_delay_)).map(&Sample::amount);
    const auto same_key = [](const std::string& key, std::int64_t) { return key; };
    const auto windowed = (rekey_ ? amounts.group_by(same_key) : amounts.group_by_key()).window(window_);
    const bool combines = between(0, 1) == 1;
    if (emit == Emit::final) {
      add_sums(windowed, combines);
    } else {
      add_sums(emit == Emit::on_time ? windowed.emit_on_time() : windowed.emit_updates(), combines);
    }
    windowed.late().map([](const std::string& key, const auto& late) { return late.with(Sample{key}); }).to("late");
    return topology;
  }

  void put(std::int32_t partition, std::string key, std::int64_t time) {
    if (!rekey_) key += std::to_string(partition);
    const std::int64_t amount = between(1, 1000);
    harness.put(partition, key, time, amount);
    model.add(partition, key, time, amount);
  }

  std::mt19937 random_;
  std::int32_t partitions_;
  std::int64_t max_delay_;
  bool rekey_;
  mr::Window window_;

 public:
  Model model;
  Harness harness;

 private:
  std::vector<std::int64_t> clocks_;
  bool crashed_ = false;
};

Lines finals(Lines results) {
  std::erase_if(results, [](const std::string& line) { return line.find('=') == std::string::npos; });
  return sorted(std::move(results));
}

// What compaction would leave of the output, less the windows that stay open.
Lines compacted(const Harness& harness) {
  std::map<std::string, std::string> latest;
  for (const auto& record : harness.log.records("out")) {
    if (record.value && !record.key->starts_with('z')) {
      latest[*record.key] = mr::Json::parse(*record.value)["final"].text();
    } else {
      latest.erase(*record.key);
    }
  }
  Lines flags;
  for (const auto& [key, final] : latest) flags.push_back(final);
  return flags;
}

}  // namespace

TEST_CASE("Every output agrees with the model, record by record and across restarts") {
  const Kind kind = GENERATE(Kind::tumbling, Kind::hopping, Kind::session);
  const Emit emit = GENERATE(Emit::final, Emit::on_time, Emit::updates);
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(kind, emit, seed);
    Scenario scenario(seed, kind, emit, 1);
    for (int record = 0; record < 60; ++record) {
      scenario.put_random();
      scenario.harness.settle();
      if (scenario.between(0, 10) == 0) scenario.crash();
    }
    REQUIRE(scenario.harness.results() == sorted(scenario.model.results));
    REQUIRE(scenario.harness.late() == sorted(scenario.model.late));
  }
}

TEST_CASE("Final results and late records agree with the model under any fetch order and any faults") {
  const Kind kind = GENERATE(Kind::tumbling, Kind::hopping, Kind::session);
  const Emit emit = GENERATE(Emit::final, Emit::on_time, Emit::updates);
  std::size_t late = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(kind, emit, seed);
    Scenario scenario(seed, kind, emit, 4);
    for (int record = 0; record < 120; ++record) {
      scenario.put_random();
      if (scenario.between(0, 10) == 0) scenario.suffer(scenario.between(0, 60));
    }
    scenario.put_last();
    scenario.suffer(100);
    scenario.harness.settle();
    const Lines expected = finals(scenario.model.results);
    REQUIRE(finals(scenario.harness.results()) == expected);
    REQUIRE(scenario.harness.late() == sorted(scenario.model.late));
    REQUIRE(compacted(scenario.harness) == Lines(expected.size(), "true"));
    late += scenario.model.late.size();
  }
  CHECK(late > 100);
}

TEST_CASE("A replay agrees with the model under any fetch order and any size of cache") {
  const Kind kind = GENERATE(Kind::tumbling, Kind::hopping, Kind::session);
  const Emit emit = GENERATE(Emit::final, Emit::on_time, Emit::updates);
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(kind, emit, seed);
    Scenario scenario(seed, kind, emit, 4);
    for (int record = 0; record < 150; ++record) scenario.put_random();
    scenario.harness.log.fetch_limit = [&](const std::string&, std::int32_t) { return scenario.between(0, 4); };
    scenario.harness.replay();
    scenario.model.end();
    REQUIRE(finals(scenario.harness.results()) == finals(scenario.model.results));
    REQUIRE(scenario.harness.late() == sorted(scenario.model.late));
  }
}
