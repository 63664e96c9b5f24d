#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include <millrace/engine/io/group.hpp>

namespace millrace::detail {

/// A consumer group's coordinator, in memory. As Kafka's does, it knows who its members are, and gives a task to
/// another only once its owner has let go of it or is gone.
class MemoryGroup {
 public:
  using MemberId = int;

  /// A member that has the name of a present one takes its place, and its tasks.
  MemberId join(const std::string& name);
  /// For a member that leaves, or whose session has timed out.
  void remove(const std::string& name) { members_.erase(name); }
  [[nodiscard]] bool has(const std::string& name, MemberId id) const;

  /// Says where a task should be. One with no such wish, or one for a member that is gone, goes to whoever asks first.
  void prefer_owner(TaskId task, const std::string& name) { preferred_owners_[task] = name; }

  /// Gives the member those of `tasks` that it should have and nobody holds, and returns all that it owns.
  const std::set<TaskId>& claim(const std::string& name, const std::vector<TaskId>& tasks);
  /// The member's tasks that should be another's.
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
