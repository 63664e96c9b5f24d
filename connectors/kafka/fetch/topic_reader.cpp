#include <millrace/connectors/kafka/fetch/topic_reader.hpp>

#include <fmt/format.h>

#include <millrace/engine/io/clock.hpp>

namespace millrace::detail::kafka {
namespace {

constexpr Duration read_timeout = std::chrono::minutes(1);

}  // namespace

KafkaSettings with_short_fetches(KafkaSettings settings) {
  settings.fetch_limits.longest_wait = Duration(2);
  return settings;
}

TopicReader::TopicReader(const KafkaSettings& settings, Admin& admin)
    : admin_(admin), consumer_(with_short_fetches(settings), admin, Consumer::Until::stopped) {}

ReadWhole TopicReader::whole() {
  return [this](const std::string& topic, const auto& visit) {
    const std::int32_t partitions = admin_.describe(topic).value_or(TopicDescription()).partitions;
    for (std::int32_t number = 0; number < partitions; ++number) {
      const TopicPartition partition{topic, number};
      read(partition, admin_.offset(partition, Admin::End::first), admin_.offset(partition, Admin::End::high),
           [&](const RawRecord& record) { visit(number, record); });
    }
  };
}

void TopicReader::read_one(const TopicPartition& partition, std::int64_t offset,
                           const std::function<void(const RawRecord&)>& visit) {
  if (offset >= admin_.offset(partition, Admin::End::first)) read(partition, offset, offset + 1, visit);
}

void TopicReader::read(const TopicPartition& partition, std::int64_t from, std::int64_t to,
                       const std::function<void(const RawRecord&)>& visit) {
  if (from >= to) return;
  const std::unique_ptr<Reader> reader = consumer_.topic(partition.first).open({partition.second, from});
  const SystemClock clock;
  for (Time moved = clock.now(); from < to;) {
    const Batch batch = reader->read(1024);
    for (const RawRecord& record : batch.records) {
      if (record.offset < to) visit(record);
    }
    if (std::exchange(from, batch.position) != batch.position) {
      moved = clock.now();
    } else if (elapsed(moved, clock.now(), read_timeout)) {
      throw NoAnswer(fmt::format("cannot read topic '{}' partition {} beyond offset {}; is a transaction open there?",
                                 partition.first, partition.second, from));
    } else {
      consumer_.wait(Duration(50));
    }
  }
}

}  // namespace millrace::detail::kafka
