#include <millrace/connectors/kafka/group_offsets.hpp>

#include <thread>

#include <fmt/format.h>

#include <millrace/connectors/kafka/client.hpp>
#include <millrace/core/error.hpp>
#include <millrace/core/log.hpp>
#include <millrace/engine/clock.hpp>

namespace millrace::detail::kafka {

GroupOffsets::GroupOffsets(const KafkaSettings& settings, std::string group)
    : group_(std::move(group)),
      client_(std::make_unique<Client>(
          RD_KAFKA_CONSUMER, settings, Properties(),
          Properties{{"group.id", group_}, {"isolation.level", "read_committed"}, {"enable.auto.commit", "false"}})) {}

GroupOffsets::~GroupOffsets() = default;

std::optional<std::int64_t> GroupOffsets::get(const TopicPartition& partition, Duration patience) {
  constexpr int attempt_ms = 5000;
  for (const Time began = SystemClock().now();;) {
    const PartitionList list(rd_kafka_topic_partition_list_new(1));
    const rd_kafka_topic_partition_t* found =
        rd_kafka_topic_partition_list_add(list.get(), partition.first.c_str(), partition.second);
    rd_kafka_resp_err_t code = rd_kafka_committed(client_->get(), list.get(), attempt_ms);
    client_->poll();
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) code = found->err;
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return found->offset >= 0 ? std::optional(found->offset) : std::nullopt;
    if (!may_pass(code) || elapsed(began, SystemClock().now(), patience)) {
      throw Error(fmt::format("cannot read the offsets of consumer group '{}': {}", group_, rd_kafka_err2str(code)));
    }
    if (code == RD_KAFKA_RESP_ERR__TIMED_OUT)
      log::warning(fmt::format("still waiting for the offsets of consumer group '{}'", group_));
    std::this_thread::sleep_for(Duration(25));
  }
}

}  // namespace millrace::detail::kafka
