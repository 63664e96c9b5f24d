// Measures each kind of window in the real worker, with records that cost nothing to fetch or decode.
#include <benchmark/benchmark.h>

#include <millrace/connectors/memory/local_topic.hpp>
#include <millrace/connectors/memory/memory_backends.hpp>
#include <millrace/dsl/topology.hpp>
#include <millrace/engine/runtime/worker.hpp>

namespace {

using namespace millrace;
using namespace millrace::detail;
using namespace std::chrono_literals;

// An endless input of ten records a millisecond, spread over 10,000 keys.
class Endless final : public Reader {
 public:
  Endless() {
    for (int key = 0; key < 10'000; ++key) keys_.push_back("cust-" + std::to_string(key));
  }

  Batch read(std::size_t most) override {
    for (records_.clear(); records_.size() < most; ++offset_) {
      RawRecord& record = records_.emplace_back(offset_);
      record.key = keys_[offset_ * 7919 % keys_.size()];
      record.value = "";
      record.timestamp = time_at(offset_ / 10);
    }
    return {records_, offset_};
  }
  [[nodiscard]] std::string locate(const RawRecord& /*record*/) const override { return "the benchmark"; }

 private:
  std::vector<std::string> keys_;
  std::vector<RawRecord> records_;
  std::int64_t offset_ = 0;
};

class Nowhere final : public Topics, InputTopic {
 public:
  InputTopic& input(const std::string& name) override {
    return name == "in" ? *this : static_cast<InputTopic&>(frames_);
  }
  OutputTopic& output(const std::string& /*name*/) override { return frames_.output(); }

 private:
  [[nodiscard]] Traits traits() const override { return {}; }
  std::unique_ptr<Reader> open(const ReadRequest& /*request*/) override { return std::make_unique<Endless>(); }

  LocalTopic frames_;
};

void window(benchmark::State& state, const Window& shape, bool rekey) {
  Topology topology;
  const auto stream = topology.stream<std::string>("in", {.max_delay = 1s});
  const auto same_key = [](const std::string& key, const std::string&) { return key; };
  std::ignore = (rekey ? stream.group_by(same_key) : stream.group_by_key()).window(shape).count("counts");

  const Plan plan(topology.graph(), {.app_id = "bench"});
  Nowhere topics;
  MemoryBackends backends;
  const SystemClock clock;
  const TextRules rules;
  const Environment environment{plan, topics, nullptr, backends, clock, rules, EngineSettings()};
  Worker worker(environment);
  constexpr std::uint64_t batch = 100'000;
  while (state.KeepRunningBatch(batch)) {
    for (const std::uint64_t until = worker.counters().read + batch; worker.counters().read < until;) worker.step();
  }
}

}  // namespace

BENCHMARK_CAPTURE(window, tumbling, tumbling(1min), false);
BENCHMARK_CAPTURE(window, tumbling_rekeyed, tumbling(1min), true);
BENCHMARK_CAPTURE(window, hopping, hopping(5min, 1min), false);
BENCHMARK_CAPTURE(window, long_sessions, session(30s), false);
BENCHMARK_CAPTURE(window, sessions_of_one_record, session(100ms), false);
