#pragma once

#include <future>
#include <list>
#include <memory>
#include <span>

#include <millrace/connectors/kafka/fetch/consumer.hpp>
#include <millrace/connectors/kafka/group/group_offsets.hpp>
#include <millrace/engine/io/changelogs.hpp>

namespace millrace::detail::kafka {

/// Only one fetch at a time is in flight to a broker, so a restore would hold up the running tasks if it shared their
/// consumer. This class reads changelogs on a consumer of its own.
///
/// It also looks up each task's `RestoreOffsets`. Lookups that are asked for together share one background thread and
/// their requests, and they retry for as long as the cluster is away.
class KafkaChangelogs final : public Changelogs {
 public:
  /// `starts` gives the offsets at which inputs without a checkpoint start. Inputs that it does not list start at their
  /// first record. The admin must outlive this object.
  KafkaChangelogs(const KafkaSettings& settings, Admin& admin, const Plan& plan, Offsets starts = {},
                  const std::shared_ptr<Wakeup>& wakeup = std::make_shared<Wakeup>());

  [[nodiscard]] PendingOffsets restore_offsets(const Subtopology& subtopology, std::int32_t partition) override;
  [[nodiscard]] std::unique_ptr<Reader> read(const std::string& topic, std::int32_t partition,
                                             std::int64_t offset) override;

  /// Sleeps until a lookup finishes, a record arrives, or `longest` has passed.
  void wait(Duration longest) { consumer_.wait(longest); }

 private:
  struct OffsetRequest {
    const Subtopology* subtopology;
    std::int32_t partition;
    std::promise<RestoreOffsets> answer;
  };
  struct RequestBatch;

  void send(const std::shared_ptr<RequestBatch>& batch);
  void answer(std::span<OffsetRequest> tasks);
  [[nodiscard]] std::vector<RestoreOffsets> look_up_offsets(std::span<const OffsetRequest> tasks);
  [[nodiscard]] ChangelogExtent describe_changelog(const std::string& topic);

  Admin& admin_;
  Offsets starts_;
  std::shared_ptr<Wakeup> wakeup_;
  Consumer consumer_;
  GroupOffsets group_;
  std::weak_ptr<RequestBatch> last_batch_;
  std::list<std::future<void>> threads_;
};

}  // namespace millrace::detail::kafka
