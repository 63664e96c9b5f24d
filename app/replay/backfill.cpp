#include <millrace/app/replay/backfill.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/connectors/kafka/admin/topic_config.hpp>
#include <millrace/connectors/kafka/produce/record_size.hpp>
#include <millrace/core/log.hpp>
#include <millrace/engine/io/clock.hpp>

namespace millrace::detail {
namespace {

std::int32_t partitions_to_fill(const Plan& plan, const std::string& topic, kafka::Admin& admin) {
  for (const Subtopology& subtopology : plan.subtopologies()) {
    if (topic != subtopology.changelog && std::ranges::count(subtopology.inputs, topic, &PlannedInput::topic) == 0)
      continue;
    throw SetupError(
        fmt::format("--output cannot publish to '{}', which this program reads; choose another topic", topic));
  }
  const std::optional<kafka::TopicDescription> found = admin.describe(topic);
  if (!found)
    throw SetupError(fmt::format("--output names Kafka topic '{}', which does not exist; create it first", topic));
  return found->partitions;
}

// Returns the time before which the topic's retention would delete a record as soon as it is written.
Time retained_from(const std::string& topic, kafka::Admin& admin) {
  Properties config;
  try {
    config = admin.config(topic);
  } catch (const Error& error) {
    log::warning(fmt::format("cannot tell whether topic '{}' keeps old records: {}", topic, error.what()));
  }
  const std::optional<std::int64_t> retention = kafka::limit_in(config, "retention.ms");
  const bool expires = config["cleanup.policy"].find("delete") != std::string::npos &&
                       config["message.timestamp.type"] == "CreateTime" && retention;
  return expires ? SystemClock().now() - Duration(*retention) : time_before_all;
}

}  // namespace

Backfill::Backfill(const Plan& plan, std::string topic, const KafkaSettings& settings, kafka::Admin& admin)
    : topic_(std::move(topic)),
      // Arguments in braces are evaluated in order, so a missing topic is reported before its settings are requested.
      publisher_{settings, topic_, partitions_to_fill(plan, topic_, admin), kafka::largest_batch(admin, topic_)},
      kept_from_(retained_from(topic_, admin)) {}

void Backfill::write(const OutRecord& record) {
  if (record.time && *record.time < kept_from_) {
    log::warning(
        fmt::format("a record dated {} is older than the retention.ms of topic '{}', so Kafka may delete it at "
                    "once. To keep such records, raise retention.ms or make the topic compacted",
                    to_string(*record.time), topic_));
    kept_from_ = time_before_all;
  }
  ++written_;  // A write that fails may still have reached the topic.
  publisher_.write(record);
}

}  // namespace millrace::detail
