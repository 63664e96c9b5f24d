#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include <millrace/connectors/kafka/group/stage_member.hpp>
#include <millrace/engine/io/topics.hpp>

namespace millrace::detail::kafka {

/// Groups stages (sub-topologies) into the sets that share one member of the consumer group. `tasks` has each stage's
/// number of tasks. Stages share a member only if no thread could then get two tasks of a stage while another thread
/// has none. Sharing puts the tasks of small stages on different threads.
[[nodiscard]] std::vector<std::vector<std::size_t>> stages_by_member(std::span<const std::int32_t> tasks, int threads);

/// The tasks of each stage should be spread evenly over all threads. But librdkafka takes no custom assignor, and its
/// cooperative assignor evens out only each member's total. So one thread joins the consumer group as several members,
/// one for each stage or set of small stages. This class presents those members to the engine as one.
class Membership final : public Group {
 public:
  struct Options {
    /// The `group.instance.id` of the first member. The other members append a suffix to it.
    std::string instance_id;
    /// `-X session.timeout.ms` overrides this.
    Duration session_timeout;
    /// The group is assumed to have at least this many threads.
    int threads = 1;
  };

  /// The plan and the wakeup must outlive this object.
  Membership(const KafkaSettings& settings, const Plan& plan, Topics& topics, const Options& options,
             const Wakeup& wakeup);
  ~Membership() override;

  void join();
  /// Gives up the thread's tasks at once. Without this call, they are reassigned only when the session times out.
  /// Nothing may be committed afterwards.
  void leave();

  /// Throws `SystemFault` if the group rejects this thread for good.
  [[nodiscard]] const Change* pending() override;
  void accept() override;

  /// Returns the member id and generation that the broker checks a commit against. Throws `TransactionLost` unless
  /// every member that has tasks still has the id under which it was assigned them.
  [[nodiscard]] GroupMetadata group_metadata() const;

 private:
  std::vector<std::unique_ptr<StageMember>> members_;
  /// The member whose change is pending.
  StageMember* changing_ = nullptr;
  Change pending_;
};

}  // namespace millrace::detail::kafka
