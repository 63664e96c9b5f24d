#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include <millrace/connectors/kafka/admin/admin.hpp>
#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail::kafka {

/// Stops a worker whose input has been created anew or given more partitions, since its results would then lack
/// records. Its calls throw `SystemFault` for that.
class InputCheck {
 public:
  /// `topics` say what the plan's inputs are taken to be. The admin must outlive it.
  InputCheck(Admin& admin, const Plan& plan, Topics& topics);

  /// Asks about the sources, and returns a call that waits for the answer. If that returns, they were unchanged when
  /// all that has been read so far was read. It throws `TransactionLost` if no answer comes.
  [[nodiscard]] std::function<void()> begin();

  /// Asks about all inputs without waiting, and looks at the answers to earlier calls.
  void poll();

 private:
  void compare(const Descriptions& found) const;

  Admin& admin_;
  std::map<std::string, InputTopic::Traits> known_;
  std::vector<std::string> inputs_;
  std::vector<std::string> sources_;
};

}  // namespace millrace::detail::kafka
