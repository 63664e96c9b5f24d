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

void Publisher::write(const OutRecord& record) { parts_->producer.write(parts_->target, record); }
void Publisher::flush() { parts_->producer.flush(); }

}  // namespace millrace::detail::kafka
