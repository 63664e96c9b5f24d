#include <millrace/app/replay/replay_source.hpp>

#include <fmt/format.h>

namespace millrace::detail {
namespace {

// Returns the Kafka timestamp of a partition's first record, or `time_after_all` if there is no record or no timestamp.
Time oldest_timestamp(InputTopic& topic, std::int32_t partition, kafka::Consumer& consumer) {
  const std::unique_ptr<Reader> reader = topic.open({.partition = partition});
  for (;; consumer.wait(Duration(50))) {
    const Batch batch = reader->read(1);
    if (!batch.records.empty()) return batch.records.front().timestamp.value_or(time_after_all);
    if (batch.state == Batch::State::ended) return time_after_all;
  }
}

// Makes a reader report the partition's high watermark as its end. The reader itself stops earlier if a transaction is
// open.
class ReaderWithEnd final : public Reader {
 public:
  ReaderWithEnd(std::unique_ptr<Reader> reader, std::int64_t end) : reader_(std::move(reader)), end_(end) {}

  Batch read(std::size_t most) override { return reader_->read(most); }
  [[nodiscard]] std::optional<std::int64_t> known_end() override { return end_; }
  [[nodiscard]] std::string locate(const RawRecord& record) const override { return reader_->locate(record); }
  [[nodiscard]] std::optional<double> progress() const override { return reader_->progress(); }

 private:
  std::unique_ptr<Reader> reader_;
  std::int64_t end_;
};

}  // namespace

ReplaySource::ReplaySource(const PlannedInput& input, kafka::Admin& admin, kafka::Consumer& consumer)
    : topic_(consumer.topic(input.topic)) {
  std::vector<kafka::TopicPartition> partitions;
  for (std::int32_t each = 0; each < topic_.traits().partitions; ++each) partitions.emplace_back(input.topic, each);

  for (const auto& [partition, end] : admin.offsets(partitions, kafka::Admin::End::high)) ends_.push_back(end);
  const kafka::Offsets by_time =
      input.read_from > Time() ? admin.offsets_at(partitions, input.read_from) : kafka::Offsets();
  Time shortest = time_before_all;
  for (const auto& [partition, first] : admin.offsets(partitions, kafka::Admin::End::first)) {
    starts_.push_back(by_time.empty() ? first : by_time.at(partition));
    if (first == 0) continue;
    const Time oldest = oldest_timestamp(topic_, partition.second, consumer);
    if (oldest < input.read_from || oldest <= shortest) continue;
    shortest = oldest;
    loss_ = fmt::format("retention has removed the first {} offsets of topic '{}' partition {}, which {}", first,
                        input.topic, partition.second,
                        oldest == time_after_all ? "has no dated record left" : "now begins at " + to_string(oldest));
  }
}

std::unique_ptr<Reader> ReplaySource::open(const ReadRequest& request) {
  return std::make_unique<ReaderWithEnd>(
      topic_.open({request.partition, starts_.at(request.partition), request.columns}), ends_.at(request.partition));
}

}  // namespace millrace::detail
