#pragma once

#include <map>
#include <optional>
#include <set>

#include <millrace/connectors/kafka/admin/admin.hpp>
#include <millrace/engine/io/topics.hpp>

namespace millrace::detail::kafka {

/// A partition that delivers no records may be empty, or its records may be delayed. To tell which, the engine needs
/// the partition's end offset. This class requests the ends of all quiet partitions in one request, at most once a
/// second, and never waits.
class EndWatcher {
 public:
  /// The monitor may be null.
  EndWatcher(Admin& admin, std::shared_ptr<const BrokerMonitor> monitor)
      : admin_(admin), monitor_(std::move(monitor)) {}

  /// Returns the latest known end of the partition, and adds the partition to the next request. That request is not
  /// sent until some partition has been probed twice, so that every quiet partition has had the chance to join it.
  std::optional<EndProbe> probe(const TopicPartition& partition);

 private:
  Admin& admin_;
  std::shared_ptr<const BrokerMonitor> monitor_;
  std::set<TopicPartition> wanted_;
  std::map<TopicPartition, EndProbe> answers_;
  Time asked_at_ = time_before_all;
  Admin::PendingOffsets pending_;
};

}  // namespace millrace::detail::kafka
