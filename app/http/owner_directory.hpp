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

/// Says at which address each task's owner answers.
///
/// librdkafka lets a member tell its group nothing. So a worker signs each offset that it commits with its address, and
/// a task's owner is whoever has committed for it last. That takes no topic and no permission of its own, and no zombie
/// can sign. Nothing is asked of Kafka until someone asks here.
///
/// Safe from any thread. No call waits for more than a second.
class OwnerDirectory {
 public:
  /// It lacks the tasks that have not run, or whose owners serve no HTTP.
  using Owners = std::map<TaskId, std::string>;

  [[nodiscard]] static std::string signature_for(const std::string& address);

  /// The plan must outlive it.
  OwnerDirectory(KafkaSettings kafka, const Plan& plan, std::vector<TaskId> tasks);

  /// As last heard. It has what is old renewed for the next call.
  [[nodiscard]] std::shared_ptr<const Owners> known();
  /// As Kafka has them now, if it answers in time.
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
  /// When the last question that has come to an end was put.
  Steady::time_point asked_at_ = Steady::time_point::min();
  bool wanted_ = false;
  std::jthread thread_{[this](const std::stop_token& stop) { refresh_loop(stop); }};
};

}  // namespace millrace::detail
