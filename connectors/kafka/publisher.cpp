#include <millrace/connectors/kafka/publisher.hpp>

#include <millrace/connectors/kafka/producer.hpp>

namespace millrace::detail::kafka {

struct Publisher::Parts {
  Parts(const KafkaSettings& settings, const std::string& topic)
      : producer(settings, std::nullopt), target(producer.target(topic)) {}

  Producer producer;
  Producer::Target& target;
};

Publisher::Publisher(const KafkaSettings& settings, const std::string& topic, std::int32_t partitions)
    : parts_(std::make_unique<Parts>(settings, topic)), partitions_(partitions) {}

Publisher::~Publisher() = default;

std::size_t Publisher::largest_record() const { return parts_->producer.largest_record(); }

// There is no transaction to go back on, so a failure that a worker would try again is final here.
void Publisher::write(const OutRecord& record) try {
  parts_->producer.write(parts_->target, record);
} catch (const TransactionLost& lost) {
  throw SystemFault(lost.what());
}

void Publisher::flush() try { parts_->producer.flush(); } catch (const TransactionLost& lost) {
  throw SystemFault(lost.what());
}

}  // namespace millrace::detail::kafka
