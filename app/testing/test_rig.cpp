#include <millrace/app/testing/test_rig.hpp>

#include <limits>

#include <millrace/core/log.hpp>
#include <millrace/engine/io/task_count.hpp>
#include <millrace/engine/operators/async/async_settings.hpp>
#include <millrace/engine/recovery/replica.hpp>

namespace millrace::detail {
namespace {

constexpr std::string_view injected_fault = "the test's seed says so";
// These limits end a test whose work never runs out. That happens if a topology feeds itself through a topic, or if a
// wall-clock timer keeps setting another timer for the same time.
constexpr int most_rounds = 10'000;
constexpr int most_steps = 10'000'000;
// The most faults in one call of the rig. Without a limit, a topology with many tasks would meet the next fault before
// it had restored them all.
constexpr int most_faults = 8;

PlanOptions plan_options(const Graph& graph, const TestOptions& options) {
  TopicSizes topics = options.topics;
  for (const SourceNode* source : graph.sources()) {
    if (!source->is_pattern) topics.emplace(source->topic, options.partitions);
  }
  if (options.partitions < 1 || std::ranges::any_of(topics, [](const auto& topic) { return topic.second < 1; })) {
    throw SetupError("a test's topics need at least one partition each");
  }
  return {.app_id = "test",
          .max_delay = options.max_delay,
          .idle_timeout = options.idle_timeout,
          .idle_follows = options.idle_follows,
          .topics = topics,
          .failures = {options.on_bad_record}};
}

}  // namespace

TestRig::TestRig(const Graph& graph, const TestOptions& options)
    : options_(options),
      now_(options.now),
      plan_(graph, plan_options(graph, options)),
      rules_({.time_format = options.time_format}),
      random_(options.seed.value_or(0)) {
  plan_.check_sources(true);
  for (const auto& [topic, partitions] : options.topics) log_.create(topic, partitions);
  log_.provision(plan_, options.partitions);
  log_.partitions_on_demand = options.partitions;
  log_.fetch_limit = [this](const std::string&, std::int32_t) -> std::size_t {
    return randomizing_ ? random_() % 5 : 512;
  };
  log_.on_moment = [this](MemoryLog::Moment moment) {
    if (moment != MemoryLog::Moment::write && should_inject_fault(30))
      throw TransactionLost(std::string(injected_fault));
  };
}

Worker& TestRig::worker() {
  if (worker_) return *worker_;
  EngineSettings settings{.eager_watermark_partitions = std::numeric_limits<std::int32_t>::max(),
                          .progress_interval = Duration::zero(),
                          .checks_partitioners = false};
  settings.operators.of<AsyncSettings>().calls_inline = true;
  if (options_.seed) {
    settings.firing_effort = 1 + random_() % 16;
    settings.frame_bytes = 1 + random_() % 1000;
    if (random_() % 2 == 0) settings.cache_bytes = 4096;
  }
  member_.emplace(log_, group_, plan_, "worker");
  return worker_.emplace(environment_.emplace(plan_, *member_, &*member_, backends_, *this, rules_, settings));
}

void TestRig::crash(bool lose_disk) {
  worker_.reset();
  member_.reset();
  log_.begin("worker");
  group_.remove("worker");
  lose_disk ? backends_.wipe() : backends_.crash();
}

// Runs `work`, and collects the warnings that it logs. If `work` throws, the worker is killed, as a real one would
// exit.
template <class Work>
void TestRig::run(const Work& work) {
  faults_left_ = options_.crashes ? most_faults : 0;
  const log::Redirect capture([this](log::Level level, std::string_view line) {
    if (level == log::Level::warning && line.find(injected_fault) == std::string_view::npos)
      warnings_.emplace_back(line);
  });
  try {
    work();
  } catch (...) {
    crash(false);
    throw;
  }
}

bool TestRig::should_inject_fault(std::uint64_t chances) {
  if (faults_left_ == 0 || !one_in(chances)) return false;
  --faults_left_;
  return true;
}

// Takes one step, which a crash or a commit may precede. Returns whether the worker had anything to do.
bool TestRig::random_step() {
  randomizing_ = true;
  if (should_inject_fault(150)) crash(one_in(2));
  if (one_in(8)) worker().commit();
  return worker().step() == Worker::Status::busy;
}

void TestRig::take_random_steps() {
  if (!options_.seed || random_() % 4 != 0) return;
  run([&] {
    for (auto steps = random_() % 16; steps > 0; --steps) random_step();
  });
}

void TestRig::run_until_idle() {
  run([&] {
    for (int idle = 0, steps = 0; options_.seed && idle < 16 && steps < most_steps / 100; ++steps)
      idle = random_step() ? 0 : idle + 1;
    randomizing_ = false;
    int steps = 0;
    for (int round = 0; round < most_rounds && steps < most_steps; ++round) {
      worker().commit();
      const int before = steps;
      while ((worker().step() == Worker::Status::busy || !worker().running()) && steps < most_steps) ++steps;
      if (steps == before) return;
    }
    throw Error(
        "the topology never comes to rest; does it feed itself, or does a timer always set another that is due?");
  });
}

void TestRig::for_each_task(const Subtopology& subtopology, const std::function<void(const TaskSnapshot&)>& use) {
  run_until_idle();
  for (std::int32_t partition = 0; partition < count_tasks(log_, subtopology, true); ++partition) {
    use(TaskSnapshot(backends_.open(task_name(subtopology, partition))->snapshot(), {}));
  }
}

}  // namespace millrace::detail
