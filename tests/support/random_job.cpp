#include "support/random_job.hpp"

#include "support/process.hpp"

using mr::detail::Emit;

namespace {

template <bool Final>
void add_sums(const mr::Windowed<std::string, std::int64_t, Final>& windowed, bool combines) {
  (combines ? windowed.sum("sums") : windowed.reduce("sums", std::plus())).retain(30ms).to("out");
}

// Returns the `final` flag of each window's last record on the topic. It leaves out retracted windows, and the windows
// of the `z` keys, which stay open.
Lines final_flags(const mr::detail::MemoryLog& log) {
  std::map<std::string, std::optional<std::string>> latest;
  for (const auto& record : log.records("out")) latest[*record.key] = record.value;
  Lines flags;
  for (const auto& [key, value] : latest) {
    if (value && !key.starts_with('z')) flags.push_back(mr::Json::parse(*value)["final"].text());
  }
  return sorted(flags);
}

}  // namespace

RandomJob::RandomJob(unsigned seed, Kind kind, Emit emit, std::int32_t most_partitions)
    : Job(seed),
      partitions_(static_cast<std::int32_t>(between(1, most_partitions))),
      max_delay_(between(0, 8)),
      rekey_(one_in(2)),
      window_(random_window(kind)),
      clocks_(partitions_, between(-100, 100)),
      model(window_, emit, max_delay_, partitions_) {
  build(emit);
}

std::string RandomJob::verdict(const mr::detail::MemoryLog& log, Tally& tally) const {
  const Lines expected = finals(model.results);
  tally["final results"] += expected.size();
  tally["late records"] += model.late.size();
  return difference("final results", finals(results_in(log)), expected) +
         difference("late records", late_in(log), sorted(model.late)) +
         difference("what compaction leaves", final_flags(log), Lines(expected.size(), "true"));
}

void RandomJob::put_random(mr::detail::MemoryLog& log) {
  const auto partition = static_cast<std::int32_t>(between(0, partitions_ - 1));
  clocks_[partition] += one_in(20) ? between(0, 60) : between(0, 3);
  const std::int64_t time = clocks_[partition] - (one_in(4) ? between(0, 30) : 0);
  put(log, partition, std::string(1, static_cast<char>('a' + between(0, 3))), time);
}

void RandomJob::put_last(mr::detail::MemoryLog& log) {
  for (std::int32_t partition = 0; partition < partitions_; ++partition) put(log, partition, "z", 100'000);
}

mr::Window RandomJob::random_window(Kind kind) {
  const mr::Duration size(between(1, 20));
  const mr::Duration lateness(one_in(2) ? between(0, 15) : 0);
  if (kind == Kind::session) return mr::session(size - 1ms).allowed_lateness(lateness);
  if (kind == Kind::long_hopping) {
    const mr::Duration hop(between(1, 3));
    const mr::Duration long_size(between(24 * hop.count(), 140 * hop.count()));
    return mr::hopping(long_size, hop).offset(mr::Duration(between(-30, 30))).allowed_lateness(lateness);
  }
  const mr::Duration hop = kind == Kind::tumbling ? size : mr::Duration(between(1, size.count()));
  return mr::hopping(size, hop).offset(mr::Duration(between(-30, 30))).allowed_lateness(lateness);
}

void RandomJob::build(Emit emit) {
  const auto amounts = samples(topology_, mr::Duration(max_delay_)).map(&Sample::amount);
  const auto same_key = [](const std::string& key, std::int64_t) { return key; };
  const auto windowed = (rekey_ ? amounts.group_by(same_key) : amounts.group_by_key()).window(window_);
  const bool combines = one_in(2);
  if (emit == Emit::final) {
    add_sums(windowed, combines);
  } else {
    add_sums(emit == Emit::on_time ? windowed.emit_on_time() : windowed.emit_updates(), combines);
  }
  windowed.late().map([](const std::string& key, const auto& late) { return late.with(Sample{key}); }).to("late");
}

void RandomJob::put(mr::detail::MemoryLog& log, std::int32_t partition, std::string key, std::int64_t time) {
  if (!rekey_) key += std::to_string(partition);
  const std::int64_t amount = between(1, 1000);
  log.append("in", {.key = key, .value = sample_json(key, time, amount), .partition = partition});
  model.add(partition, key, time, amount);
}

Lines finals(Lines results) {
  std::erase_if(results, [](const std::string& line) { return line.find('=') == std::string::npos; });
  return sorted(std::move(results));
}
