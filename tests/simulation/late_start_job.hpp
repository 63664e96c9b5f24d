#pragma once

#include <algorithm>

#include "support/random_job.hpp"

/// A windowed sum whose workers start in the middle of their input. The model sees all records, including the unread
/// ones. Each final result must be one of the model's, and each window that begins after the unread records must have
/// its result.
class LateStartJob final : public RandomJob {
 public:
  explicit LateStartJob(unsigned seed)
      : RandomJob(seed, static_cast<Kind>(seed % 3), static_cast<mr::detail::Emit>(seed / 3 % 3), 4) {}

  void put_first(mr::detail::MemoryLog& log) override {
    for (std::int64_t count = between(1, 40); count > 0; --count) put_random(log);
    for (std::int32_t partition = 0; partition < partitions(); ++partition)
      log.start_offsets[{"in", partition}] = log.high_end({"in", partition});
    for (const auto& record : log.records("in"))
      latest_unread_ = std::max(latest_unread_, mr::Json::parse(*record.value)["time"].as_integer());
  }

  [[nodiscard]] std::string verdict(const mr::detail::MemoryLog& log, Tally& tally) const override {
    const Lines all = finals(model.results);
    const Lines given = finals(results_in(log));
    Lines right;
    std::ranges::set_intersection(given, all, std::back_inserter(right));
    const auto whole_ones = [&](Lines results) {
      std::erase_if(results, [&](const std::string& result) {
        return std::stoll(result.substr(result.find('[') + 1)) - window().shape().gap.count() <= latest_unread_;
      });
      return results;
    };
    tally["whole windows"] += whole_ones(all).size();
    tally["windows not given"] += all.size() - right.size();
    return difference("final results", given, right) + difference("whole windows", whole_ones(given), whole_ones(all));
  }

 private:
  std::int64_t latest_unread_ = -1'000'000;
};
