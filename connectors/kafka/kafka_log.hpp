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

/// The prefix of a worker's `group.instance.id`. It tells this library's group members from others.
inline constexpr std::string_view member_prefix = "millrace-";

/// Identifies one worker thread within an application. A process that takes over an identity ends the open transaction
/// of its previous holder, and gets that holder's tasks at once.
struct MemberIdentity {
  std::string name;
  Duration session_timeout;
  Duration transaction_timeout;
  /// How many worker threads the process has.
  int threads = 1;
};

/// A worker thread needs several Kafka clients that work together: a transactional producer, consumers, group members
/// and an admin. This class owns them all, and implements the engine's `Transaction` with them.
class KafkaLog final : public Transaction {
 public:
  /// Does not join the group; call `join` for that. `starts` is passed to `KafkaChangelogs`. The plan must outlive this
  /// object.
  KafkaLog(const KafkaSettings& settings, const Plan& plan, const MemberIdentity& member, Offsets starts = {});
  ~KafkaLog() override;

  void join();
  /// Hands the thread's tasks over at once. Without this call, they are reassigned only when the session times out.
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
  /// Returns a function that interrupts `wait` from any thread. The function may outlive this object.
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
  /// The offsets below which records may be purged once the open transaction commits, and those that may be purged now.
  Offsets prepared_purge_;
  Offsets to_purge_;
  Time last_housekeeping_ = time_before_all;
};

}  // namespace millrace::detail::kafka
