#pragma once

#include <map>
#include <optional>
#include <set>

#include <millrace/connectors/kafka/admin.hpp>
#include <millrace/engine/log.hpp>

namespace millrace::detail::kafka {

/// Asks where quiet partitions end: all in one request, at most once a second, and without waiting.
class EndWatcher {
 public:
  explicit EndWatcher(Admin& admin) : admin_(admin) {}

  /// The newest answer about the partition. It will be in the next request.
  std::optional<EndProbe> probe(const TopicPartition& partition);

 private:
  Admin& admin_;
  std::set<TopicPartition> wanted_;
  std::map<TopicPartition, EndProbe> answers_;
  Time asked_at_ = time_before_all;
  bool asking_ = false;
};

}  // namespace millrace::detail::kafka
