#pragma once

#include <set>

#include <millrace/app/correction/cluster_access.hpp>
#include <millrace/app/correction/keyed_output.hpp>

namespace millrace::detail {

/// The last record of each key in an output topic. A record is the application's own if one of the application's
/// producers has written it, or if it is a correction whose header names the application.
class TopicRows final : public KeyedOutput {
 public:
  TopicRows(ClusterAccess& cluster, std::string topic, std::set<std::int64_t> producers);

  /// Returns the row that a sink's record stands for. The record must have a key and a value.
  [[nodiscard]] static OutputRow row_of(const OutRecord& record, std::int32_t partitions);

  [[nodiscard]] std::int32_t partitions() const { return partitions_; }

  [[nodiscard]] std::string name() const override { return "topic '" + topic_ + "'"; }
  [[nodiscard]] std::string obstacle() override;
  void list(RowTable& held) override;
  void correct(std::span<const RowCorrection> corrections) override;

 private:
  using Corrections = std::span<const RowCorrection* const>;

  [[nodiscard]] bool try_to_correct(std::int32_t partition, Corrections corrections);
  void read_rewrites(std::int32_t partition, std::int64_t end);
  void write(const RowCorrection& correction, std::int32_t partition, OutputTopic& topic) const;

  ClusterAccess& cluster_;
  std::string topic_;
  std::set<std::int64_t> producers_;
  std::int32_t partitions_;
  /// For each partition, the offset up to which it has been read.
  std::vector<std::int64_t> read_until_;
  /// The keys that others have written since `list`.
  std::set<std::string, std::less<>> rewritten_;
};

}  // namespace millrace::detail
