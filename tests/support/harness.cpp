#include "support/harness.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>

#include <millrace/engine/dead_letter/listing.hpp>
#include <millrace/engine/operators/async/ledger.hpp>
#include <millrace/engine/operators/segments/block_settings.hpp>
#include <millrace/engine/planner/plan.hpp>

using mr::detail::millis;
using Status = mr::detail::Worker::Status;

Samples samples(mr::Topology& topology, mr::Duration max_delay, mr::Duration idle_timeout) {
  return topology.stream<Sample>("in", {.max_delay = max_delay,
                                        .idle_timeout = idle_timeout,
                                        .time = &Sample::time,
                                        .custom_partitioner = "by the test"});
}

SampleWindows windows(const Samples& stream, const mr::Window& window, bool rekey) {
  return (rekey ? stream.group_by([](const Sample&) { return "all"; }) : stream.group_by_key()).window(window);
}

void count_to_topics(const SampleWindows& windowed) {
  windowed.count("counts").to("out");
  windowed.late().to("late");
}

void spill_early(mr::detail::EngineSettings& settings, std::size_t most_inline, std::size_t block_bytes) {
  settings.operators.of<mr::detail::CollectionSettings>().most_inline = most_inline;
  settings.operators.of<mr::detail::BlockSettings>().block_bytes = block_bytes;
}

Harness::Harness(const mr::Topology& topology, std::int32_t partitions)
    : partitions_(partitions), redirect_([this](auto, std::string_view line) { logged_.append(line) += '\n'; }) {
  upgrade(topology);
}

void Harness::upgrade(const mr::Topology& topology) {
  stop();
  topology_ = topology;
  plan_.emplace(topology_.graph(), mr::detail::PlanOptions{.app_id = "app", .failures = failures_});
  log.provision(*plan_, partitions_);
}

void Harness::on_bad_record(mr::OnBadRecord policy) {
  failures_.on_bad_record = policy;
  upgrade(topology_);
}

std::string sample_json(const std::string& key, std::int64_t time, std::int64_t amount) {
  return fmt::format(R"({{"key":"{}","time":{},"amount":{}}})", key, time, amount);
}

void Harness::put(std::int32_t partition, const std::string& key, std::int64_t time, std::int64_t amount) {
  put_raw(key, sample_json(key, time, amount), partition);
}

void Harness::put_raw(std::optional<std::string> key, std::optional<std::string> value, std::int32_t partition) {
  log.append("in",
             {.key = std::move(key), .value = std::move(value), .timestamp = clock.now(), .partition = partition});
}

void Harness::start(bool live) {
  log.bounded = !live;
  if (live) {
    member_.emplace(log, group_, *plan_, "worker");
    environment_.emplace(*plan_, *member_, &*member_, backends, clock, rules_, settings);
  } else {
    environment_.emplace(*plan_, log, nullptr, backends, clock, rules_, settings);
  }
  environment_->settings.operators.of<mr::detail::AsyncSettings>().fences = &fences_;
  environment_->listeners = listeners;
  worker_.emplace(*environment_);
}

void Harness::stop() {
  worker_.reset();
  member_.reset();
  log.begin("worker");
  group_.remove("worker");
}

mr::detail::Worker& Harness::worker() {
  if (!worker_) start(true);
  return *worker_;
}

void Harness::settle() {
  for (int rounds = 0; rounds < 1'000'000; ++rounds) {
    if (worker().step() != Status::idle || !worker().running()) continue;
    // An idle partition's watermark rises whenever the clock moves, so the worker may never run out of things to
    // commit. A fixed number of commits has to do.
    for (int commits = 0; commits < 4; ++commits) {
      clock.time += settings.commit_interval;
      worker().commit();
      while (worker().step() != Status::idle) {
      }
    }
    return;
  }
  throw std::logic_error("the worker never comes to rest");
}

void Harness::wait(mr::Duration duration) {
  clock.time += duration;
  settle();
}

void Harness::crash(Disk disk) {
  stop();
  disk == Disk::kept ? backends.crash() : backends.wipe();
}

mr::detail::EffectFences reset_application(const mr::detail::Plan& plan, mr::detail::MemoryLog& log) {
  const auto ids = [&](const std::string& topic) { return log.input(topic).traits().id; };
  if (!log.has(plan.ledger_topic())) log.create(plan.ledger_topic(), 1);
  write_ledger(fences_around_handled(plan, ids, log.whole(), read_ledger(plan, ids, log.whole())),
               log.output(plan.ledger_topic()));
  for (const std::string& topic : log.topics()) {
    if (mr::detail::is_internal_topic(topic) && topic != plan.ledger_topic())
      log.create(topic, log.input(topic).traits().partitions);
  }
  log.group_offsets().clear();
  return read_ledger(plan, ids, log.whole());
}

int Harness::resend() { return static_cast<int>(resend_waiting(*plan_, log.whole(), log)); }

void Harness::reset() {
  crash(Disk::lost);
  fences_ = reset_application(*plan_, log);
}

void Harness::replay() {
  start(false);
  for (int steps = 0; worker_->step() != Status::finished; ++steps) {
    clock.time += 10ms;
    if (steps > 1'000'000) throw std::logic_error("the replay never ends");
  }
}

std::string spell(const std::string& key, std::int64_t start, std::int64_t end, bool final, const std::string& value) {
  return fmt::format("{}[{},{}){}{}", key, start, end, final ? '=' : '~', value);
}

Lines results_in(const mr::detail::MemoryLog& log, const std::string& topic) {
  const mr::TextRules rules;
  Lines lines;
  for (const auto& record : log.records(topic)) {
    if (!record.value) {
      const std::size_t at = record.key->rfind('@');
      lines.push_back(
          fmt::format("{}@{} gone", record.key->substr(0, at), millis(rules.time(record.key->substr(at + 1)))));
      continue;
    }
    const mr::Json result = mr::Json::parse(*record.value);
    lines.push_back(spell(result["key"].text(), millis(rules.time(result["start"])), millis(rules.time(result["end"])),
                          result["final"].as_bool(), result["value"].text()));
  }
  std::ranges::sort(lines);
  return lines;
}

Lines late_in(const mr::detail::MemoryLog& log) {
  const mr::TextRules rules;
  Lines lines;
  for (const auto& stored : log.records("late")) {
    const mr::Json record = mr::Json::parse(*stored.value);
    lines.push_back(fmt::format("{}@{}", record["value.key"].text(), millis(rules.time(record["time"]))));
  }
  std::ranges::sort(lines);
  return lines;
}

Lines Harness::values(const std::string& topic) const {
  Lines lines;
  for (const auto& record : log.records(topic)) lines.push_back(record.value.value_or("(null)"));
  return lines;
}
