#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include <millrace/connectors/kafka/client/kafka_settings.hpp>
#include <millrace/engine/io/group.hpp>
#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail {

/// Finds the HTTP address of the worker that owns each task.
///
/// librdkafka gives a member no way to send data to its group. So a worker puts its address in the metadata of each
/// offset that it commits, and a task's owner is the worker that committed for it last. This needs no extra topic or
/// permission, and a fenced worker cannot commit. Kafka is not asked until the first lookup.
///
/// Safe from any thread. No call waits for more than a second.
class OwnerDirectory {
 public:
  /// Leaves out the tasks that have not run yet, and those whose owners serve no HTTP.
  using Owners = std::map<TaskId, std::string>;

  [[nodiscard]] static std::string signature_for(const std::string& address);

  /// The plan must outlive the directory.
  OwnerDirectory(KafkaSettings kafka, const Plan& plan, std::vector<TaskId> tasks);

  /// Returns the cached owners. If they are stale, starts a refresh for the next call.
  [[nodiscard]] std::shared_ptr<const Owners> known();
  /// Asks Kafka now. Returns the cached owners if Kafka does not answer in time.
  [[nodiscard]] std::shared_ptr<const Owners> fresh();

 private:
  using Steady = std::chrono::steady_clock;

  void refresh_loop(const std::stop_token& stop);

  KafkaSettings kafka_;
  const Plan& plan_;
  std::vector<TaskId> tasks_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::shared_ptr<const Owners> owners_ = std::make_shared<Owners>();
  /// When the last finished request to Kafka was sent.
  Steady::time_point asked_at_ = Steady::time_point::min();
  bool wanted_ = false;
  std::jthread thread_{[this](const std::stop_token& stop) { refresh_loop(stop); }};
};

}  // namespace millrace::detail
