#include "support/harness.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>

using mr::detail::millis;
using Status = mr::detail::Worker::Status;

Samples samples(mr::Topology& topology, mr::Duration max_delay, mr::Duration idle_timeout) {
  return topology.stream<Sample>("in", {.max_delay = max_delay, .idle_timeout = idle_timeout, .time = &Sample::time});
}

SampleWindows windows(const Samples& stream, const mr::Window& window, bool rekey) {
  return (rekey ? stream.group_by([](const Sample&) { return "all"; }) : stream.group_by_key()).window(window);
}

void count_to_topics(const SampleWindows& windowed) {
  windowed.count("counts").to("out");
  windowed.late().to("late");
}

Harness::Harness(const mr::Topology& topology, std::int32_t partitions)
    : partitions_(partitions), redirect_([this](auto, std::string_view line) { logged_.append(line) += '\n'; }) {
  upgrade(topology);
}

void Harness::upgrade(const mr::Topology& topology) {
  worker_.reset();
  log.abort();
  topology_ = topology;
  plan_.emplace(topology_.graph(), mr::detail::PlanOptions{.app_id = "app"});
  Lines needed = plan_->sink_topics();
  for (const auto& subtopology : plan_->subtopologies()) {
    needed.insert(needed.end(), {subtopology.changelog, subtopology.inputs.front().topic});
  }
  for (const std::string& topic : needed) {
    if (std::ranges::count(topics_, topic) == 0) log.create(topics_.emplace_back(topic), partitions_);
  }
}

void Harness::put(std::int32_t partition, const std::string& key, std::int64_t time, std::int64_t amount) {
  put_raw(key, fmt::format(R"({{"key":"{}","time":{},"amount":{}}})", key, time, amount), partition);
}

void Harness::put_raw(std::optional<std::string> key, std::optional<std::string> value, std::int32_t partition) {
  log.append("in",
             {.key = std::move(key), .value = std::move(value), .timestamp = clock.now(), .partition = partition});
}

void Harness::start(bool live) {
  log.bounded = !live;
  worker_.emplace(environment_.emplace(*plan_, log, live ? &log : nullptr, disks, clock, rules_, settings));
}

mr::detail::Worker& Harness::worker() {
  if (!worker_) start(true);
  return *worker_;
}

void Harness::settle() {
  for (int rounds = 0; rounds < 1'000'000; ++rounds) {
    if (worker().step() != Status::idle) continue;
    // Idleness raises a watermark whenever the clock moves, so a few commits are all that can be waited for.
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
  worker_.reset();
  log.abort();
  disk == Disk::kept ? disks.crash() : disks.wipe();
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

Lines Harness::results(const std::string& topic) const {
  Lines lines;
  for (const auto& record : log.records(topic)) {
    if (!record.value) {
      const std::size_t at = record.key->rfind('@');
      lines.push_back(
          fmt::format("{}@{} gone", record.key->substr(0, at), millis(rules_.time(record.key->substr(at + 1)))));
      continue;
    }
    const mr::Json result = mr::Json::parse(*record.value);
    lines.push_back(spell(result["key"].text(), millis(rules_.time(result["start"])),
                          millis(rules_.time(result["end"])), result["final"].as_bool(), result["value"].text()));
  }
  std::ranges::sort(lines);
  return lines;
}

Lines Harness::late() const {
  Lines lines;
  for (const std::string& value : values("late")) {
    const mr::Json record = mr::Json::parse(value);
    lines.push_back(fmt::format("{}@{}", record["value.key"].text(), millis(rules_.time(record["time"]))));
  }
  std::ranges::sort(lines);
  return lines;
}

Lines Harness::values(const std::string& topic) const {
  Lines lines;
  for (const auto& record : log.records(topic)) lines.push_back(record.value.value_or("(null)"));
  return lines;
}
