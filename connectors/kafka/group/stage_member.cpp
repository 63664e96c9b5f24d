#include <millrace/connectors/kafka/group/stage_member.hpp>

#include <array>
#include <span>
#include <thread>

#include <fmt/format.h>

#include <millrace/core/log.hpp>
#include <millrace/engine/io/clock.hpp>
#include <millrace/engine/io/transaction.hpp>

namespace millrace::detail::kafka {
namespace {

constexpr Duration leave_timeout{3000};
constexpr Duration closing_pause{500};
// How long after its death a process's requests may still be delivered by TCP.
constexpr Duration longest_packet_life = std::chrono::minutes(2);

}  // namespace

StageMember::StageMember(KafkaSettings settings, const Plan& plan, std::vector<std::size_t> stages,
                         std::string instance_id, Duration session_timeout, const Wakeup& wakeup)
    : settings_(std::move(settings)),
      plan_(plan),
      stages_(std::move(stages)),
      instance_id_(std::move(instance_id)),
      session_timeout_(session_timeout),
      wakeup_(wakeup),
      began_(SystemClock().now()) {
  open_client();
}

StageMember::~StageMember() {
  if (pending_) acknowledge(pending_assign_);
  close_client();
}

void StageMember::open_client() {
  // Members learn of a rebalance from their heartbeats, so the heartbeat interval decides how fast tasks move.
  auto client = std::make_unique<Client>(
      RD_KAFKA_CONSUMER, settings_,
      Properties{{"session.timeout.ms", std::to_string(session_timeout_.count())}, {"heartbeat.interval.ms", "500"}},
      Properties{{"group.id", plan_.app_id()},
                 {"group.instance.id", instance_id_},
                 {"group.protocol", "classic"},
                 {"partition.assignment.strategy", "cooperative-sticky"},
                 {"enable.auto.commit", "false"}},
      nullptr, RD_KAFKA_EVENT_REBALANCE);
  if (client_) close_client();
  client_ = std::move(client);
  had_trouble_ = false;
  client_->report_warnings();
  rd_kafka_poll_set_consumer(client_->get());
  queue_.reset(rd_kafka_queue_get_consumer(client_->get()));
  wakeup_.listen_to(queue_.get());
}

// librdkafka never finishes closing while a rebalance event is unacknowledged. Closing may also add a second event,
// which the acknowledgement of the first settles too, and acknowledging that second event can hang for ever. So after
// each acknowledgement the client gets some time to close before the next.
void StageMember::close_client() {
  const SystemClock clock;
  const auto closed = [&] { return rd_kafka_consumer_closed(client_->get()) != 0; };
  while (acknowledge_next(0)) {
  }
  const bool closing = Failure(rd_kafka_consumer_close_queue(client_->get(), queue_.get())) == nullptr;
  for (const Time began = clock.now(); closing && !closed() && !elapsed(began, clock.now(), leave_timeout);) {
    if (!acknowledge_next(5)) continue;
    for (const Time answered = clock.now(); !closed() && !elapsed(answered, clock.now(), closing_pause);) {
      std::this_thread::sleep_for(Duration(1));
    }
  }
  rd_kafka_queue_io_event_enable(queue_.get(), -1, nullptr, 0);
  queue_.reset();
}

// A static member that returns gets its old partitions back without a rebalance, even if it is a new version of the
// program with other inputs. To force a rebalance, the member first subscribes to one extra topic, and then drops that
// topic.
void StageMember::join(bool forcing_rebalance) {
  has_extra_topic_ = forcing_rebalance;
  const PartitionList topics(rd_kafka_topic_partition_list_new(1));
  const auto add = [&](const std::string& topic) {
    rd_kafka_topic_partition_list_add(topics.get(), topic.c_str(), RD_KAFKA_PARTITION_UA);
  };
  for (const std::size_t stage : stages_) add(plan_.subtopologies()[stage].inputs.front().topic);
  if (has_extra_topic_) add(plan_.subtopologies().front().changelog);
  if (const rd_kafka_resp_err_t code = rd_kafka_subscribe(client_->get(), topics.get())) {
    throw SystemFault(fmt::format("cannot join consumer group '{}': {}", plan_.app_id(), rd_kafka_err2str(code)));
  }
}

// A static member sends a LeaveGroup request when it unsubscribes, but not when it closes.
void StageMember::leave() {
  if (std::exchange(pending_, std::nullopt)) acknowledge(pending_assign_);
  assigned_member_id_.clear();
  rd_kafka_unsubscribe(client_->get());
  const SystemClock clock;
  for (const Time began = clock.now(); !member_id().empty() && !elapsed(began, clock.now(), leave_timeout);)
    acknowledge_next(5);
}

// A returning member may be assigned partitions of stages that now belong to another member. They are ignored here, and
// the next rebalance moves them.
std::vector<TaskId> StageMember::tasks_of(const rd_kafka_topic_partition_list_t& partitions) const {
  std::vector<TaskId> tasks;
  for (const rd_kafka_topic_partition_t& each : std::span(partitions.elems, partitions.cnt)) {
    for (const std::size_t stage : stages_) {
      if (plan_.subtopologies()[stage].inputs.front().topic == each.topic) tasks.push_back({stage, each.partition});
    }
  }
  return tasks;
}

const Group::Change* StageMember::pending() {
  while (!pending_) {
    const Event event(rd_kafka_queue_poll(queue_.get(), 0));
    if (!event) return nullptr;
    if (rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_REBALANCE) on_rebalance(*event);
    if (rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_ERROR) on_error(*event);
  }
  return &*pending_;
}

void StageMember::on_rebalance(rd_kafka_event_t& event) {
  pending_assign_ = rd_kafka_event_error(&event) == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
  const std::string member = member_id();
  const bool replaced = member.empty() || (member != assigned_member_id_ && !held_.empty());
  if (replaced || (!pending_assign_ && rd_kafka_assignment_lost(client_->get()) != 0)) {
    // If the client has joined again under a new member id, it has claimed tasks that another member may hold. It must
    // then leave and join afresh.
    must_rejoin_ = pending_assign_ || !member.empty();
    pending_ = {Change::Kind::lost, {held_.begin(), held_.end()}};
    return;
  }
  if (pending_assign_) assigned_member_id_ = member;
  has_been_assigned_ |= pending_assign_;
  pending_ = {pending_assign_ ? Change::Kind::gained : Change::Kind::revoked,
              tasks_of(*rd_kafka_event_topic_partition_list(&event))};
}

void StageMember::accept() {
  const Change change = *std::exchange(pending_, std::nullopt);
  const bool gained = change.kind == Change::Kind::gained;
  for (const TaskId task : change.tasks) gained ? void(held_.insert(task)) : void(held_.erase(task));
  if (std::exchange(must_replace_client_, false)) {
    open_client();
    return join(has_extra_topic_);
  }
  acknowledge(pending_assign_);
  if (std::exchange(must_rejoin_, false)) {
    leave();
    join(false);
  } else if (gained && has_extra_topic_) {
    join(false);
  }
}

void StageMember::on_error(rd_kafka_event_t& event) {
  std::array<char, 512> text{};
  rd_kafka_resp_err_t code = rd_kafka_fatal_error(client_->get(), text.data(), text.size());
  const std::string why = code != 0 ? text.data() : rd_kafka_event_error_string(&event);
  const bool fatal = code != 0;
  if (!fatal) code = rd_kafka_event_error(&event);
  std::string_view advice;
  switch (code) {
    case RD_KAFKA_RESP_ERR_FENCED_INSTANCE_ID:
      if (had_trouble_ || member_id().empty() || may_be_fenced_by_predecessor()) return rejoin_with_new_client();
      throw SystemFault(fmt::format(
          "another process has taken this worker's place, '{}', in consumer group '{}'. Give each worker an "
          "--instance-id or a state directory of its own, and none a copy of another's",
          instance_id_, plan_.app_id()));
    case RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL:
      advice = ". The group is another program's; choose another --app-id";
      break;
    case RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT:
      advice = ". Set -X session.timeout.ms within the broker's limits";
      break;
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_GROUP_MAX_SIZE_REACHED:
      break;
    default:
      had_trouble_ |= is_retriable(code);
      if (!fatal) return log::debug(why);
  }
  throw SystemFault(fmt::format("cannot be in consumer group '{}': {}{}", plan_.app_id(), why, advice));
}

// The last JoinGroup request of a killed process can arrive after that of its successor, and fence the successor. Each
// member allows for this only once, so that if two live processes share an id, one of them still exits.
bool StageMember::may_be_fenced_by_predecessor() {
  return !std::exchange(was_fenced_before_, true) && !elapsed(began_, SystemClock().now(), longest_packet_life);
}

// A client can fence itself in two ways: with a heartbeat that lacks a member id because the session has timed out, or
// with a JoinGroup request that arrives after its own retry. Both are fixed by a new client. If another process really
// has the same id, the new client fences that process.
void StageMember::rejoin_with_new_client() {
  log::warning(fmt::format("joining consumer group '{}' anew, as it does not know this worker", plan_.app_id()));
  assigned_member_id_.clear();
  must_replace_client_ = true;
  pending_assign_ = false;
  pending_ = {Change::Kind::lost, {held_.begin(), held_.end()}};
}

// Acknowledges a rebalance event with an empty list of partitions, so that librdkafka fetches nothing.
void StageMember::acknowledge(bool assign) const {
  const PartitionList none(rd_kafka_topic_partition_list_new(0));
  const Failure ignored(
      (assign ? rd_kafka_incremental_assign : rd_kafka_incremental_unassign)(client_->get(), none.get()));
}

// Acknowledges the next rebalance event, and discards any other events before it. Returns false if there is none.
bool StageMember::acknowledge_next(int wait_ms) {
  while (const Event event{rd_kafka_queue_poll(queue_.get(), std::exchange(wait_ms, 0))}) {
    if (rd_kafka_event_type(event.get()) != RD_KAFKA_EVENT_REBALANCE) continue;
    acknowledge(rd_kafka_event_error(event.get()) == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS);
    return true;
  }
  return false;
}

std::string StageMember::member_id() const {
  const GroupMetadata metadata(rd_kafka_consumer_group_metadata(client_->get()));
  return metadata ? rd_kafka_consumer_group_metadata_member_id(metadata.get()) : "";
}

GroupMetadata StageMember::group_metadata() const {
  GroupMetadata metadata(rd_kafka_consumer_group_metadata(client_->get()));
  if (!metadata || assigned_member_id_.empty() ||
      rd_kafka_consumer_group_metadata_member_id(metadata.get()) != assigned_member_id_ ||
      rd_kafka_consumer_group_metadata_generation_id(metadata.get()) < 0) {
    throw TransactionLost("this worker has lost its place in the consumer group");
  }
  return metadata;
}

}  // namespace millrace::detail::kafka
