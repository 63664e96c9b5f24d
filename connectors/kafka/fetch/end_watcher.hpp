#pragma once

#include <map>
#include <optional>
#include <set>

#include <millrace/connectors/kafka/admin/admin.hpp>
#include <millrace/engine/io/topics.hpp>

namespace millrace::detail::kafka {

/// Asks where quiet partitions end: all in one request, at most once a second, and without waiting.
class EndWatcher {
 public:
  /// The monitor may be null.
  EndWatcher(Admin& admin, std::shared_ptr<const BrokerMonitor> monitor)
      : admin_(admin), monitor_(std::move(monitor)) {}

  /// The newest answer about the partition. It will be in the next request, which waits until some partition has been
  /// asked about twice, so that all that are quiet have had their turn.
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
