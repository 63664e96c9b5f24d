#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include <millrace/engine/io/group.hpp>

namespace millrace::detail {

/// Tests need rebalances that they can control, so this class is a consumer group's coordinator in memory. Like Kafka's
/// coordinator, it tracks the members, and reassigns a task only after its owner has released it or is gone.
class MemoryGroup {
 public:
  using MemberId = int;

  /// A member that joins under the name of a current member replaces that member, and takes over its tasks.
  MemberId join(const std::string& name);
  /// Removes a member that leaves, or whose session has timed out.
  void remove(const std::string& name) { members_.erase(name); }
  [[nodiscard]] bool has(const std::string& name, MemberId id) const;

  /// Says which member should own a task. A task with no preferred owner, or whose preferred owner is gone, goes to the
  /// member that claims it first.
  void prefer_owner(TaskId task, const std::string& name) { preferred_owners_[task] = name; }

  /// Assigns to the member those of `tasks` that nobody holds and that are not meant for another member. Returns all
  /// the tasks that the member owns.
  const std::set<TaskId>& claim(const std::string& name, const std::vector<TaskId>& tasks);
  /// Lists the member's tasks whose preferred owner is another member.
  [[nodiscard]] std::vector<TaskId> tasks_to_revoke(const std::string& name) const;
  void release(const std::string& name, const std::vector<TaskId>& tasks);

 private:
  struct Member {
    MemberId id = 0;
    std::set<TaskId> tasks;
  };

  [[nodiscard]] bool is_for_another(TaskId task, const std::string& name) const;

  std::map<std::string, Member> members_;
  std::map<TaskId, std::string> preferred_owners_;
  MemberId joins_ = 0;
};

}  // namespace millrace::detail
