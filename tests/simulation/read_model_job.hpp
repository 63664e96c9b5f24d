#pragma once

#include <set>

#include <fmt/format.h>

#include "support/job.hpp"

/// Writes running totals, through a repartition, to a read model that sometimes fails. A write that has failed may
/// still take effect much later, as a zombie's write can.
class ReadModelJob final : public Job {
 public:
  explicit ReadModelJob(unsigned seed) : Job(seed) {
    const auto totals = samples(topology_, 1h)
                            .group_by(&Sample::key)
                            .aggregate("totals", std::int64_t{0},
                                       [](std::int64_t& total, const Sample& sample) { total += sample.amount; });
    totals.to("out");
    totals.into("copy", target_);
  }

  [[nodiscard]] mr::detail::TopicSizes topics() const override { return {{"in", partitions}}; }

  void put_first(mr::detail::MemoryLog& log) override { target_->log = &log; }

  void put_random(mr::detail::MemoryLog& log) override {
    const std::string key(1, static_cast<char>('a' + between(0, 7)));
    const std::int64_t amount = between(1, 1000);
    expected_[key] += amount;
    log.append("in", {.value = sample_json(key, 0, amount),
                      .partition = static_cast<std::int32_t>(between(0, partitions - 1))});
  }

  void put_last(mr::detail::MemoryLog& /*log*/) override { target_->is_reliable = true; }

  [[nodiscard]] std::string verdict(const mr::detail::MemoryLog& /*log*/, Tally& tally) const override {
    if (!target_->uncommitted.empty()) return target_->uncommitted + " was written before its commit";
    std::map<std::string, Change> rows;
    const auto land = [&](const Change& change) -> std::string {
      const std::string row = fmt::format("{}={}", change.key, *change.value);
      Change& held = rows[change.key];
      if (change.version <= held.version) {
        ++tally[change.version == held.version ? "rows written again" : "rows written late"];
        return change.value > held.value ? row + " has too low a version" : "";
      }
      return std::exchange(held, change).value > change.value ? row + " has replaced a later total" : "";
    };
    for (const Change& change : target_->landed) {
      if (std::string fault = land(change); !fault.empty()) return fault;
    }
    for (const auto& [key, total] : expected_) {
      if (rows[key].value != total) return key + " has not reached its total";
    }
    return "";
  }

 private:
  static constexpr std::int32_t partitions = 3;
  using Change = mr::RowChange<std::string, std::int64_t>;

  struct Target final : mr::ReadModel<std::string, std::int64_t> {
    explicit Target(Job& owner) : job(owner) {}

    void write(std::span<const Change> changes) override {
      std::set<std::string> committed;
      for (const auto& record : log->records("out")) committed.insert(*record.key + '=' + *record.value);
      for (const Change& change : changes) {
        if (const std::string row = fmt::format("{}={}", change.key, *change.value); !committed.contains(row))
          uncommitted = row;
      }
      if (!is_reliable && job.one_in(3)) {
        if (job.one_in(2)) under_way.assign(changes.begin(), changes.end());
        throw std::runtime_error("it does not answer");
      }
      landed.insert(landed.end(), changes.begin(), changes.end());
      if (job.one_in(10)) landed.insert(landed.end(), under_way.begin(), under_way.end());
    }
    bool is_empty() override { return landed.empty(); }

    Job& job;
    const mr::detail::MemoryLog* log = nullptr;
    std::string uncommitted;
    bool is_reliable = false;
    std::vector<Change> under_way;
    std::vector<Change> landed;
  };

  std::shared_ptr<Target> target_ = std::make_shared<Target>(*this);
  std::map<std::string, std::int64_t> expected_;
};
