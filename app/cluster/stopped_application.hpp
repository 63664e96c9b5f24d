#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <millrace/app/cluster/inspection.hpp>
#include <millrace/connectors/kafka/kafka_changelogs.hpp>
#include <millrace/connectors/kafka/produce/transactions.hpp>

namespace millrace::detail {

/// Of a command's transaction: the most that brokers allow by default.
inline constexpr Duration maintenance_timeout = std::chrono::minutes(15);

/// Throws `Error` if the application's consumer group has members.
void require_stopped(kafka::Admin& admin, const Plan& plan);

/// Lets a command read and change an application's changelogs while no worker is alive. Throws `Error`.
class StoppedApplication {
 public:
  /// Waits out the last commits of dead workers. All the plan's topics must exist. The arguments must outlive it.
  StoppedApplication(const Plan& plan, const Settings& settings, kafka::Admin& admin);

  [[nodiscard]] const Inspection& inspection() const { return *inspection_; }

  /// What is written to them goes into one transaction, which may last a quarter of an hour.
  [[nodiscard]] Topics& topics() { return transactions_; }
  /// Makes any worker that starts wait for the end of the transaction. Every task must then be given a checkpoint.
  void hold_workers();
  /// Writes a task's checkpoint, which must follow all of its other changes.
  void write(const Subtopology& subtopology, std::int32_t partition, const Checkpoint& checkpoint);
  /// Commits all that was written, with the checkpoints' offsets, unless a worker has started meanwhile.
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
