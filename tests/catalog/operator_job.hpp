#pragma once

#include "catalog/scenario.hpp"
#include "support/client_partitioners.hpp"
#include "support/job.hpp"

/// A job that runs one operation of the catalog. Its seeded input has out-of-order records, deletes and equal times.
class OperatorJob final : public Job {
 public:
  /// A job with a topic prefix is meant for a real broker, so all its times are after 1970.
  OperatorJob(unsigned seed, const Operation& operation, const std::string& prefix = "");

  [[nodiscard]] mr::detail::TopicSizes topics() const override { return topics_; }
  void put_first(mr::detail::MemoryLog& log) override;
  void put_random(mr::detail::MemoryLog& log) override;
  void put_last(mr::detail::MemoryLog& log) override;
  [[nodiscard]] std::string verdict(const mr::detail::MemoryLog& log, Tally& tally) const override;

  /// Writes the two topics with different partitioners, and with enough keys for every task to notice the mismatch.
  void mix_partitioners();

  /// Raises the watermarks of each topic's partitions to the highest, and makes all later records newer than all
  /// earlier ones. The model then does not depend on which partition a key has.
  void level_watermarks(mr::detail::MemoryLog& log);
  /// Gives a topic this many partitions. Call `level_watermarks` first.
  void grow(mr::detail::MemoryLog& log, const std::string& topic, std::int32_t partitions);
  [[nodiscard]] ClientPartitioner partitioner() const { return partitioners_.at("a"); }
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
  /// The highest event time written to each partition.
  std::map<mr::detail::MemoryLog::TopicPartition, Number> highest_times_;
};

/// Returns the records of the topic `out`, sorted and formatted as the operation's model formats them.
Lines results_of(const Operation& operation, const std::vector<mr::detail::MemoryLog::Stored>& out);
