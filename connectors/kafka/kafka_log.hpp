#pragma once

#include <memory>
#include <string>

#include <millrace/connectors/kafka/admin/input_check.hpp>
#include <millrace/connectors/kafka/group/offset_watcher.hpp>
#include <millrace/connectors/kafka/kafka_changelogs.hpp>
#include <millrace/connectors/kafka/produce/transactions.hpp>
#include <millrace/engine/io/transaction.hpp>

namespace millrace::detail::kafka {

class Membership;

/// How a worker's `group.instance.id` starts. It tells this library's members from others.
inline constexpr std::string_view member_prefix = "millrace-";

/// One worker thread's place in an application. A process that takes it ends the open transaction of the one before,
/// and has that one's tasks at once.
struct MemberIdentity {
  std::string name;
  Duration session_timeout;
  Duration transaction_timeout;
  /// How many threads its process has.
  int threads = 1;
};

/// A cluster as one thread of a live run sees it.
class KafkaLog final : public Transaction {
 public:
  /// It is not yet in the group. `starts` are as for `KafkaChangelogs`. The plan must outlive it.
  KafkaLog(const KafkaSettings& settings, const Plan& plan, const MemberIdentity& member, Offsets starts = {});
  ~KafkaLog() override;

  void join();
  /// Hands its tasks over at once. Without this, they wait until its session times out.
  void leave();

  [[nodiscard]] Topics& topics() { return transactions_; }
  [[nodiscard]] Group& group() override;
  [[nodiscard]] Changelogs& changelogs() override { return changelogs_; }

  [[nodiscard]] bool ready() override { return transactions_.ready(); }
  void prepare(std::span<const InputOffset> offsets) override;
  void commit() override;
  void abort() override { transactions_.abort(); }
  [[nodiscard]] OffsetRange written(const std::string& topic, std::int32_t partition) override {
    return transactions_.written(topic, partition);
  }
  [[nodiscard]] std::vector<InputOffset> poll_group_offsets() override { return group_offsets_.poll(); }

  [[nodiscard]] Duration transaction_timeout() const { return transactions_.timeout(); }

  /// Sleeps until there may be something to do, or `longest` has passed.
  void wait(Duration longest);
  /// Ends that sleep, from any thread. It may outlive this.
  [[nodiscard]] std::function<void()> waker() const {
    return [wakeup = wakeup_] { wakeup->notify(); };
  }

 private:
  void do_housekeeping();

  std::shared_ptr<Wakeup> wakeup_ = std::make_shared<Wakeup>();
  Admin admin_;
  Transactions transactions_;
  KafkaChangelogs changelogs_;
  std::unique_ptr<Membership> membership_;
  InputCheck input_check_;
  OffsetWatcher group_offsets_;
  /// What may be purged once the transaction has committed, and what may be now.
  Offsets prepared_purge_;
  Offsets to_purge_;
  Time last_housekeeping_ = time_before_all;
};

}  // namespace millrace::detail::kafka
