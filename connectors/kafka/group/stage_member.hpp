#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include <millrace/connectors/kafka/client/client.hpp>
#include <millrace/connectors/kafka/client/wakeup.hpp>
#include <millrace/engine/io/group.hpp>
#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail::kafka {

/// A static member of the application's consumer group, which wins the tasks of some stages and fetches nothing.
///
/// librdkafka's cooperative assignor would part a task's inputs. So this subscribes to the first input of each of its
/// sub-topologies alone, and to win one of those partitions is to win the task.
class StageMember {
 public:
  using Change = Group::Change;

  /// `stages` are places in the plan. `-X session.timeout.ms` overrides `session_timeout`. The plan and the wake-up
  /// must outlive it.
  StageMember(KafkaSettings settings, const Plan& plan, std::vector<std::size_t> stages, std::string instance_id,
              Duration session_timeout, const Wakeup& wakeup);
  /// Unless it has left, its tasks wait for it until its session times out.
  ~StageMember();

  /// A member that the group already knows brings on no rebalance, unless it is `forcing_rebalance`.
  void join(bool forcing_rebalance);
  /// Gives up its tasks at once. Nothing may be committed afterwards.
  void leave();

  /// As in `Group`. Throws `SystemFault` if the group will not have this member.
  [[nodiscard]] const Change* pending();
  void accept();

  /// Whether the group has ever told it its tasks, a pending change included.
  [[nodiscard]] bool has_been_assigned() const { return has_been_assigned_; }
  [[nodiscard]] bool has_tasks() const { return !held_.empty(); }

  /// What the broker is to check a commit against. Throws `TransactionLost` unless this is still the member that won
  /// the tasks: librdkafka falls back on values for which the broker checks nothing.
  [[nodiscard]] GroupMetadata group_metadata() const;

 private:
  void open_client();
  void close_client();
  [[nodiscard]] std::vector<TaskId> tasks_of(const rd_kafka_topic_partition_list_t& partitions) const;
  void on_rebalance(rd_kafka_event_t& event);
  void on_error(rd_kafka_event_t& event);
  [[nodiscard]] bool may_be_fenced_by_predecessor();
  void rejoin_with_new_client();
  void acknowledge(bool assign) const;
  [[nodiscard]] std::string member_id() const;
  bool acknowledge_next(int wait_ms);

  KafkaSettings settings_;
  const Plan& plan_;
  std::vector<std::size_t> stages_;
  std::string instance_id_;
  Duration session_timeout_;
  const Wakeup& wakeup_;
  Time began_;
  std::unique_ptr<Client> client_;
  Queue queue_;
  std::optional<Change> pending_;
  /// Whether the event behind `pending_` was an assignment.
  bool pending_assign_ = false;
  bool has_extra_topic_ = false;
  bool has_been_assigned_ = false;
  bool must_rejoin_ = false;
  bool must_replace_client_ = false;
  /// Whether this client has lost a connection or an answer.
  bool had_trouble_ = false;
  bool was_fenced_before_ = false;
  std::set<TaskId> held_;
  std::string assigned_member_id_;
};

}  // namespace millrace::detail::kafka
