#include "catalog/operator_job.hpp"

#include <set>

#include "support/process.hpp"

namespace {

// Lists the entries of these parts that the changelogs still hold.
Lines leftovers(const mr::detail::MemoryLog& log, std::string_view parts) {
  Lines lines;
  for (const std::string& topic : log.topics()) {
    if (!topic.ends_with("-changelog")) continue;
    std::set<std::pair<std::int32_t, std::string>> live;
    for (const auto& record : log.records(topic)) {
      record.value ? void(live.emplace(record.partition, *record.key))
                   : void(live.erase({record.partition, *record.key}));
    }
    for (const auto& [partition, key] : live) {
      const std::size_t name_size = key.find('\0');
      const char part = key[name_size + 1];
      if (name_size > 0 && parts.find(part) != std::string_view::npos)
        lines.push_back(key.substr(0, name_size) + " " + part);
    }
  }
  return sorted(lines);
}

}  // namespace

OperatorJob::OperatorJob(unsigned seed, const Operation& operation, const std::string& prefix)
    : Job(seed),
      operation_(operation),
      keys_(one_in(4) ? 1 : between(2, 6)),
      clock_(between(-100, 100) + (prefix.empty() ? 0 : 1000)) {
  scenario_ = {.max_delay = between(0, 8), .span = one_in(4) ? 150 : between(1, 20), .other_span = between(0, 12)};
  scenario_.prefix = prefix;
  scenario_.scattered = operation.reads_stream && one_in(2);
  topics_["a"] = static_cast<std::int32_t>(between(1, 4));
  topics_["b"] = one_in(2) ? topics_["a"] : static_cast<std::int32_t>(between(1, 4));
  partitioners_["a"] = partitioners_["b"] = static_cast<ClientPartitioner>(seed / 7 % 3);
  operation.build(scenario_, topology_);
}

void OperatorJob::mix_partitioners() {
  partitioners_ = {{"a", ClientPartitioner::crc32}, {"b", ClientPartitioner::murmur2}};
  keys_ = 26;
}

void OperatorJob::level_watermarks(mr::detail::MemoryLog& log) {
  for (const auto& [topic, partitions] : topics_) {
    for (std::int32_t partition = 0; partition < partitions && !(operation_.loads_b && topic == "b"); ++partition) {
      highest_times_[{topic, partition}] = clock_;
      log.append(topic, {.partition = partition, .watermark = mr::detail::time_at(clock_ - scenario_.max_delay)});
    }
  }
  clock_ += 26;
}

void OperatorJob::grow(mr::detail::MemoryLog& log, const std::string& topic, std::int32_t partitions) {
  log.add_partitions(topic, partitions - topics_[topic]);
  for (std::int32_t& count = topics_[topic]; count < partitions; ++count)
    highest_times_[{topic, count}] = highest_times_[{topic, 0}];
}

void OperatorJob::put_first(mr::detail::MemoryLog& log) {
  for (int row = 0; operation_.loads_b && row < 20; ++row) put(log, "b");
}

void OperatorJob::put_random(mr::detail::MemoryLog& log) { put(log, operation_.loads_b || one_in(2) ? "a" : "b"); }

void OperatorJob::put(mr::detail::MemoryLog& log, const std::string& topic) {
  clock_ += one_in(20) ? between(0, 40) : between(0, 2);
  InputRecord record{.topic = topic, .key = std::string(1, static_cast<char>('a' + between(0, keys_ - 1)))};
  record.partition = scenario_.scattered && topic == "a" ? static_cast<std::int32_t>(between(0, topics_[topic] - 1))
                                                         : partition_of(topic, record.key);
  record.offset = log.high_end({topic, record.partition});
  if (!one_in(6)) record.value = between(0, 99);
  record.time = clock_ - (one_in(3) ? between(0, 25) : 0);
  Number& highest = highest_times_.try_emplace({topic, record.partition}, -1'000'000).first->second;
  record.watermark = highest - scenario_.max_delay;
  record.effective_time = std::max(record.time, record.watermark);
  highest = std::max(highest, record.time);
  scenario_.inputs.push_back(record);
  log.append(topic, {record.key,
                     record.value ? std::optional(text_of(record.value)) : std::nullopt,
                     mr::detail::time_at(record.time),
                     {},
                     record.partition});
}

void OperatorJob::put_last(mr::detail::MemoryLog& log) {
  for (const auto& [topic, partitions] : topics_) {
    for (std::int32_t partition = 0; partition < partitions && !(operation_.loads_b && topic == "b"); ++partition) {
      log.append(topic, {.partition = partition, .watermark = mr::detail::time_at(1'000'000)});
    }
  }
}

std::string OperatorJob::verdict(const mr::detail::MemoryLog& log, Tally& tally) const {
  const Lines expected = sorted(operation_.model(scenario_));
  tally[operation_.name] += expected.size();
  return difference("results", results_of(operation_, log.records("out")), expected) +
         difference("leftovers", leftovers(log, operation_.transient_parts), {});
}

Lines results_of(const Operation& operation, const std::vector<mr::detail::MemoryLog::Stored>& out) {
  Lines lines;
  std::map<std::string, std::string> latest;
  for (const auto& record : out) {
    const std::string key = record.key.value_or("");
    if (operation.results == Operation::Results::stream) {
      lines.push_back(line(key, record.value.value_or("-"), mr::detail::millis(record.timestamp.value())));
    } else if (operation.results == Operation::Results::untimed_stream) {
      lines.push_back(line(key, record.value.value_or("-")));
    } else {
      record.value ? void(latest[key] = *record.value) : void(latest.erase(key));
    }
  }
  for (const auto& [key, value] : latest) lines.push_back(line(key, value));
  return sorted(lines);
}
