#include <millrace/connectors/kafka/produce/publisher.hpp>

#include <set>

#include <millrace/connectors/kafka/produce/producer.hpp>
#include <millrace/connectors/kafka/produce/record_size.hpp>
#include <millrace/engine/io/partitioner.hpp>

namespace millrace::detail::kafka {
namespace {

KafkaSettings settings_for_publishing(KafkaSettings settings, std::optional<std::size_t> topic_limit) {
  // Otherwise librdkafka drops a batch that the broker refuses, and goes on with the next.
  settings.send_queue["enable.gapless.guarantee"] = "true";
  if (topic_limit) fit_producer(settings.send_queue, {&*topic_limit, 1});
  return settings;
}

}  // namespace

struct Publisher::Parts {
  Parts(const KafkaSettings& settings, const std::string& topic, std::optional<std::size_t> limit)
      : producer(settings_for_publishing(settings, limit), std::nullopt),
        target(producer.target(topic)),
        topic_limit(limit),
        producer_limit(producer.largest_record()) {}

  Producer producer;
  Producer::Target& target;
  std::optional<std::size_t> topic_limit;
  std::size_t producer_limit;
  /// The partitions that have had a record with a key.
  std::set<std::int32_t> begun;
};

Publisher::Publisher(const KafkaSettings& settings, const std::string& topic, std::int32_t partitions,
                     std::optional<std::size_t> topic_limit)
    : parts_(std::make_unique<Parts>(settings, topic, topic_limit)), partitions_(partitions) {}

Publisher::~Publisher() = default;

void Publisher::check(const OutRecord& record) const {
  if (parts_->topic_limit) check_size(record, parts_->target.name, *parts_->topic_limit, parts_->producer_limit);
}

// There is no transaction to abort, so a failure that a worker would retry is final here.
void Publisher::write(const OutRecord& record) try {
  check(record);
  parts_->producer.write(parts_->target, record);
  // A broker accepts any sequence number from a producer that is new to a partition. So if it refused the first batch,
  // it would still accept a second batch that was already in flight. Each partition's first record is therefore
  // delivered on its own.
  if (!record.key || std::ssize(parts_->begun) >= partitions_) return;
  if (parts_->begun.insert(record.partition.value_or(partition_for(*record.key, partitions_))).second)
    parts_->producer.flush();
} catch (const TransactionLost& lost) {
  throw SystemFault(lost.what());
}

void Publisher::flush() try { parts_->producer.flush(); } catch (const TransactionLost& lost) {
  throw SystemFault(lost.what());
}

}  // namespace millrace::detail::kafka
