#pragma once

#include "catalog/scenario.hpp"
#include "support/client_partitioners.hpp"
#include "support/job.hpp"

/// One operator of the catalog, with seeded input that has disorder, deletes and ties.
class OperatorJob final : public Job {
 public:
  /// With a prefix it is for a real broker, and its times are all after 1970.
  OperatorJob(unsigned seed, const Operation& operation, const std::string& prefix = "");

  [[nodiscard]] mr::detail::TopicSizes topics() const override { return topics_; }
  void put_first(mr::detail::MemoryLog& log) override;
  void put_random(mr::detail::MemoryLog& log) override;
  void put_last(mr::detail::MemoryLog& log) override;
  [[nodiscard]] std::string verdict(const mr::detail::MemoryLog& log, Tally& tally) const override;

  /// Gives the two topics producers with different partitioners, and enough keys for every task to see that.
  void mix_partitioners();

  [[nodiscard]] std::int32_t partition_of(const std::string& topic, const std::string& key) const {
    return partition_by(partitioners_.at(topic), key, topics_.at(topic));
  }
  [[nodiscard]] const Scenario& scenario() const { return scenario_; }

 private:
  void put(mr::detail::MemoryLog& log, const std::string& topic);

  const Operation& operation_;
  Scenario scenario_;
  mr::detail::TopicSizes topics_;
  std::map<std::string, ClientPartitioner> partitioners_;
  std::int64_t keys_;
  Number clock_;
  /// The highest time of each partition.
  std::map<mr::detail::MemoryLog::TopicPartition, Number> highest_times_;
};

/// What `out` holds, sorted, as the operation's model spells it.
Lines results_of(const Operation& operation, const std::vector<mr::detail::MemoryLog::Stored>& out);
