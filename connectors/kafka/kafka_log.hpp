#pragma once

#include <map>
#include <memory>
#include <string>

#include <millrace/connectors/kafka/admin.hpp>
#include <millrace/connectors/kafka/consumer.hpp>
#include <millrace/connectors/kafka/group_offsets.hpp>
#include <millrace/engine/journal.hpp>
#include <millrace/engine/log.hpp>

namespace millrace::detail::kafka {

class Producer;

/// A cluster as a live run sees it: its topics, and one transaction at a time over all that is written to them.
///
/// The application's id is both its consumer group and its transactional id. So a worker that starts ends the open
/// transaction of the one before it, and fences that one if it still runs.
class KafkaLog final : public Topics, public Journal {
 public:
  /// The admin must outlive it. `-X transaction.timeout.ms` overrides `transaction_timeout`.
  KafkaLog(KafkaSettings settings, Admin& admin, std::string app_id, Duration transaction_timeout);
  /// Aborts the open transaction, which would otherwise hold up readers of the outputs until it timed out.
  ~KafkaLog() override;

  InputTopic& input(const std::string& name) override { return consumer_.topic(name); }
  OutputTopic& output(const std::string& name) override;

  void commit(std::span<const InputOffset> offsets) override;
  void abort() override;
  [[nodiscard]] std::int64_t written_through(const std::string& topic, std::int32_t partition) override;
  [[nodiscard]] std::optional<std::int64_t> group_offset(const std::string& topic, std::int32_t partition) override;
  [[nodiscard]] ChangelogExtent changelog(const std::string& topic, std::int32_t partition) override;

  [[nodiscard]] Duration transaction_timeout() const { return transaction_timeout_; }

  /// See `Consumer::wait`.
  void wait(Duration longest);

 private:
  class Output;

  Producer& producer();

  void keep_house();

  KafkaSettings settings_;
  Admin& admin_;
  std::string app_id_;
  Duration transaction_timeout_;
  Consumer consumer_;
  GroupOffsets group_;
  std::unique_ptr<Producer> producer_;
  bool in_transaction_ = false;
  std::map<std::string, std::unique_ptr<Output>> outputs_;
  Offsets to_purge_;
  Time last_housekeeping_ = time_before_all;
};

}  // namespace millrace::detail::kafka
