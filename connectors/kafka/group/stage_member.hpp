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

/// librdkafka's cooperative assignor could give the inputs of one task to different members. So this class subscribes
/// only to the first input of each of its sub-topologies, and being assigned one of those partitions means owning the
/// whole task. It is a static member of the application's consumer group, and fetches no records.
class StageMember {
 public:
  using Change = Group::Change;

  /// `stages` are indexes into the plan's sub-topologies. `-X session.timeout.ms` overrides `session_timeout`. The plan
  /// and the wakeup must outlive this object.
  StageMember(KafkaSettings settings, const Plan& plan, std::vector<std::size_t> stages, std::string instance_id,
              Duration session_timeout, const Wakeup& wakeup);
  /// Unless `leave` was called, the group keeps this member's tasks for it until its session times out.
  ~StageMember();

  /// A static member that the group already knows causes no rebalance when it joins, unless `forcing_rebalance` is set.
  void join(bool forcing_rebalance);
  /// Gives up the member's tasks at once. Nothing may be committed afterwards.
  void leave();

  /// See `Group`. Throws `SystemFault` if the group rejects this member for good.
  [[nodiscard]] const Change* pending();
  void accept();

  /// Whether the member has ever received an assignment. A change that is still pending counts.
  [[nodiscard]] bool has_been_assigned() const { return has_been_assigned_; }
  [[nodiscard]] bool has_tasks() const { return !held_.empty(); }

  /// Returns the member id and generation that the broker checks a commit against. Throws `TransactionLost` unless the
  /// member still has the id under which it was assigned its tasks. Without that check, librdkafka would fall back on
  /// values that the broker accepts unchecked.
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
  /// Whether the subscription still has the extra topic with which `join` forces a rebalance.
  bool has_extra_topic_ = false;
  bool has_been_assigned_ = false;
  bool must_rejoin_ = false;
  bool must_replace_client_ = false;
  /// Whether the current client has lost a connection or a response.
  bool had_trouble_ = false;
  bool was_fenced_before_ = false;
  std::set<TaskId> held_;
  std::string assigned_member_id_;
};

}  // namespace millrace::detail::kafka
