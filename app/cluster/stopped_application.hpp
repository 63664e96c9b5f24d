#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <millrace/app/cluster/inspection.hpp>
#include <millrace/connectors/kafka/kafka_changelogs.hpp>
#include <millrace/connectors/kafka/produce/transactions.hpp>

namespace millrace::detail {

/// The timeout of a command's transaction. It is the longest that brokers allow by default.
inline constexpr Duration maintenance_timeout = std::chrono::minutes(15);

/// Throws `Error` if the application's consumer group has members.
void require_stopped(kafka::Admin& admin, const Plan& plan);

/// `skip`, `reset` and `state import` rewrite an application's checkpoints and offsets. Those must change together, and
/// not while a worker runs. This class gives such a command one transaction, and commits it only if the consumer group
/// is still empty. All members throw `Error`.
class StoppedApplication {
 public:
  /// Waits until the transactions that dead workers left open have ended. All the plan's topics must exist. The
  /// arguments must outlive this object.
  StoppedApplication(const Plan& plan, const Settings& settings, kafka::Admin& admin);

  [[nodiscard]] const Inspection& inspection() const { return *inspection_; }

  /// Everything that is written to these topics is part of the transaction, which may last up to `maintenance_timeout`.
  [[nodiscard]] Topics& topics() { return transactions_; }
  /// Makes any worker that starts from now on wait until the transaction ends. The caller must then write a checkpoint
  /// for every task.
  void hold_workers();
  /// Writes a task's checkpoint. Call it after all other changes of that task have been written.
  void write(const Subtopology& subtopology, std::int32_t partition, const Checkpoint& checkpoint);
  /// Commits everything that was written, together with the checkpoints' offsets. Throws instead if a worker has
  /// started.
  void commit();

 private:
  void wait_for_open_transactions();

  const Plan& plan_;
  kafka::Admin& admin_;
  std::shared_ptr<kafka::Wakeup> wakeup_ = std::make_shared<kafka::Wakeup>();
  kafka::Transactions transactions_;
  kafka::KafkaChangelogs changelogs_;
  std::optional<Inspection> inspection_;
  std::vector<InputOffset> offsets_;
};

}  // namespace millrace::detail
