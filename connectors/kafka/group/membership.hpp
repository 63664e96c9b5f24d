#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include <millrace/connectors/kafka/group/stage_member.hpp>

namespace millrace::detail::kafka {

/// Sorts stages, given by their numbers of tasks, into the sets that share a member of the group. Stages share one only
/// where no thread can then get two tasks of a stage while another has none. That keeps small stages on different
/// threads.
[[nodiscard]] std::vector<std::vector<std::size_t>> stages_by_member(std::span<const std::int32_t> tasks, int threads);

/// One thread's place in the application's consumer group.
///
/// librdkafka takes no assignor of ours, and its cooperative one evens out only each member's total. So a thread has a
/// member for each stage, and the tasks of that stage are spread evenly over the members that subscribe to it.
class Membership final : public Group {
 public:
  struct Options {
    /// Of the first member. The others add to it.
    std::string instance_id;
    /// `-X session.timeout.ms` overrides it.
    Duration session_timeout;
    /// The group is taken to have at least so many threads.
    int threads = 1;
  };

  /// The plan and the wake-up must outlive it.
  Membership(const KafkaSettings& settings, const Plan& plan, Topics& topics, const Options& options,
             const Wakeup& wakeup);
  ~Membership() override;

  void join();
  /// Gives up its tasks at once. Without this they wait until its session times out. Nothing may be committed
  /// afterwards.
  void leave();

  /// Throws `SystemFault` if the group will not have this thread.
  [[nodiscard]] const Change* pending() override;
  void accept() override;

  /// What the broker is to check a commit against. Throws `TransactionLost` unless each member that has tasks is still
  /// the one that won them.
  [[nodiscard]] GroupMetadata group_metadata() const;

 private:
  std::vector<std::unique_ptr<StageMember>> members_;
  /// The member whose change is pending.
  StageMember* changing_ = nullptr;
  Change pending_;
};

}  // namespace millrace::detail::kafka
