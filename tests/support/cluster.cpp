#include "support/cluster.hpp"

#include <algorithm>
#include <cstdlib>
#include <random>
#include <stdexcept>

#include <millrace/connectors/kafka/group/group_offsets.hpp>
#include <millrace/connectors/kafka/produce/publisher.hpp>

using namespace millrace;
using namespace millrace::detail;

std::string test_brokers() {
  const char* brokers = std::getenv("MILLRACE_TEST_BROKERS");
  if (brokers == nullptr)
    throw std::runtime_error("this test needs a broker: use ./run test, or set MILLRACE_TEST_BROKERS");
  return brokers;
}

Cluster::Cluster(const std::string& brokers)
    : settings{.brokers = brokers}, admin(settings), suffix_(std::to_string(std::random_device()())) {}

std::string Cluster::create(const std::string& base, std::int32_t partitions, Properties config) {
  config.emplace("retention.ms", "-1");
  admin.create({name(base), partitions, std::nullopt, config});
  return name(base);
}

void Cluster::produce(const std::string& topic, const std::vector<Message>& messages) const {
  kafka::Publisher publisher(settings, topic, 0);
  for (const Message& message : messages) {
    std::vector<Header> headers;
    headers.reserve(message.headers.size());
    for (const auto& [name, value] : message.headers) headers.push_back({name, value});
    publisher.write({message.key, message.value, message.timestamp, headers, message.partition});
  }
  publisher.flush();
}

std::vector<Cluster::Message> Cluster::read(const std::string& topic) {
  kafka::Consumer consumer(settings, admin, kafka::Consumer::Until::present_end);
  std::vector<Message> messages;
  InputTopic& input = consumer.topic(topic);
  for (std::int32_t partition = 0; partition < input.traits().partitions; ++partition) {
    const auto reader = input.open({.partition = partition});
    for (Batch batch; batch.state != Batch::State::ended;) {
      batch = reader->read(1000);
      for (const RawRecord& record : batch.records) {
        Message& message = messages.emplace_back(std::optional<std::string>(record.key),
                                                 std::optional<std::string>(record.value), record.timestamp, partition);
        for (const Header& header : record.headers) message.headers.emplace_back(header.name, header.value);
      }
      if (batch.records.empty()) consumer.wait(Duration(5));
    }
  }
  return messages;
}

std::vector<std::string> Cluster::values(const std::string& topic) {
  std::vector<std::string> values;
  for (const Message& message : read(topic)) values.push_back(message.value.value_or("(null)"));
  std::ranges::sort(values);
  return values;
}

std::optional<std::int64_t> Cluster::group_offset(const std::string& group, const std::string& topic,
                                                  std::int32_t partition) const {
  const kafka::Offsets found =
      kafka::GroupOffsets(settings, group, kafka::GroupOffsets::Kind::stable).get({{topic, partition}});
  return found.empty() ? std::nullopt : std::optional(found.begin()->second);
}
