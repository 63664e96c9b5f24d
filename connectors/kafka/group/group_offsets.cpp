#include <millrace/connectors/kafka/group/group_offsets.hpp>

#include <span>
#include <thread>

#include <fmt/format.h>

#include <millrace/connectors/kafka/client/client.hpp>
#include <millrace/engine/io/clock.hpp>

namespace millrace::detail::kafka {
namespace {

// If the broker refuses to name the group's coordinator, the error arrives on the consumer's queue, and the call itself
// only times out.
bool was_denied(const Client& client) {
  const Queue queue(rd_kafka_queue_get_consumer(client.get()));
  bool denied = false;
  while (const Event event{rd_kafka_queue_poll(queue.get(), 0)}) {
    denied |= rd_kafka_event_error(event.get()) == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED;
  }
  return denied;
}

}  // namespace

GroupOffsets::GroupOffsets(const KafkaSettings& settings, std::string group, Kind kind) : group_(std::move(group)) {
  KafkaSettings own = settings;
  own.properties.erase("isolation.level");
  client_ = std::make_unique<Client>(
      RD_KAFKA_CONSUMER, own, Properties{{"retry.backoff.max.ms", "200"}},
      Properties{{"group.id", group_},
                 {"isolation.level", kind == Kind::stable ? "read_committed" : "read_uncommitted"},
                 {"enable.auto.commit", "false"}});
}

GroupOffsets::~GroupOffsets() = default;

Offsets GroupOffsets::get(const std::vector<TopicPartition>& partitions, Duration timeout) {
  Offsets offsets;
  for (const auto& [partition, committed] : fetch(partitions, timeout)) offsets[partition] = committed.first;
  return offsets;
}

GroupOffsets::Committed GroupOffsets::fetch(const std::vector<TopicPartition>& partitions, Duration timeout) {
  const auto attempt_ms = static_cast<int>(std::clamp<std::int64_t>(timeout.count(), 1000, 5000));
  for (const Time began = SystemClock().now(); !partitions.empty();) {
    const PartitionList list(rd_kafka_topic_partition_list_new(static_cast<int>(partitions.size())));
    for (const auto& [topic, partition] : partitions)
      rd_kafka_topic_partition_list_add(list.get(), topic.c_str(), partition);
    rd_kafka_resp_err_t code = rd_kafka_committed(client_->get(), list.get(), attempt_ms);
    client_->poll();
    if (was_denied(*client_) && code != RD_KAFKA_RESP_ERR_NO_ERROR) code = RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED;
    Committed offsets;
    std::string topic;
    for (const rd_kafka_topic_partition_t& found : std::span(list->elems, list->cnt)) {
      if (code == RD_KAFKA_RESP_ERR_NO_ERROR && found.err != RD_KAFKA_RESP_ERR_NO_ERROR) {
        code = found.err;
        topic = fmt::format(" for topic '{}'", found.topic);
      }
      if (found.offset < 0) continue;
      const std::string_view text(static_cast<const char*>(found.metadata), found.metadata_size);
      offsets[{found.topic, found.partition}] = {found.offset, std::string(text)};
    }
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return offsets;
    const std::string message =
        fmt::format("cannot read the offsets of consumer group '{}'{}: {}", group_, topic, rd_kafka_err2str(code));
    if (!is_retriable(code)) throw SystemFault(message);
    if (elapsed(began, SystemClock().now(), timeout)) throw NoAnswer(message);
    std::this_thread::sleep_for(Duration(25));
  }
  return {};
}

std::set<std::string> GroupOffsets::topics() {
  using Request = rd_kafka_ListConsumerGroupOffsets_t;
  const Owned<Request, rd_kafka_ListConsumerGroupOffsets_destroy> request(
      rd_kafka_ListConsumerGroupOffsets_new(group_.c_str(), nullptr));
  const Queue queue(rd_kafka_queue_new(client_->get()));
  Request* one = request.get();
  rd_kafka_ListConsumerGroupOffsets(client_->get(), &one, 1, nullptr, queue.get());
  const Event event(rd_kafka_queue_poll(queue.get(), -1));  // The request has a time limit of its own.
  if (rd_kafka_event_error(event.get()) != RD_KAFKA_RESP_ERR_NO_ERROR) {
    throw SystemFault(fmt::format("cannot list the offsets of consumer group '{}': {}", group_,
                                  rd_kafka_event_error_string(event.get())));
  }
  const auto groups = items_of(rd_kafka_ListConsumerGroupOffsets_result_groups,
                               rd_kafka_event_ListConsumerGroupOffsets_result(event.get()));
  const auto* list = groups.empty() ? nullptr : rd_kafka_group_result_partitions(groups.front());
  if (list == nullptr) return {};
  std::set<std::string> topics;
  for (const rd_kafka_topic_partition_t& found : std::span(list->elems, list->cnt)) topics.insert(found.topic);
  return topics;
}

}  // namespace millrace::detail::kafka
