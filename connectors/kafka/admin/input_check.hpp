#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include <millrace/connectors/kafka/admin/admin.hpp>
#include <millrace/engine/io/topics.hpp>
#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail::kafka {

/// If an input topic is recreated or gains partitions while a worker runs, the worker's results would silently lack
/// records. This class notices both changes, and its calls then throw `SystemFault` to stop the worker.
class InputCheck {
 public:
  /// Takes the expected id and partition count of each input from `topics`. The admin must outlive this object.
  InputCheck(Admin& admin, const Plan& plan, Topics& topics);

  /// Requests descriptions of the source topics, and returns a function that waits for the answer. If that function
  /// returns, the topics were unchanged for every record read so far. It throws `TransactionLost` if no answer comes.
  [[nodiscard]] std::function<void()> begin();

  /// Requests descriptions of all inputs without waiting, and checks the answers to earlier calls.
  void poll();

 private:
  void compare(const Descriptions& found) const;

  Admin& admin_;
  std::map<std::string, InputTopic::Traits> known_;
  std::vector<std::string> inputs_;
  std::vector<std::string> sources_;
};

}  // namespace millrace::detail::kafka
