#include <millrace/connectors/kafka/partition_reader.hpp>

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <millrace/core/error.hpp>
#include <millrace/core/log.hpp>

namespace millrace::detail::kafka {
namespace {

// A reader that lags by fewer offsets than this counts as caught up.
constexpr std::int64_t small_lag = 2000;

// In place, as copying an optional that has just been made stalls the processor.
void set_view(const void* bytes, std::size_t size, std::optional<std::string_view>& view) {
  if (bytes != nullptr) view.emplace(static_cast<const char*>(bytes), size);
}

}  // namespace

PartitionReader::PartitionReader(const Client& client, EndWatcher& ends, FetchGate& gate, TopicPartition partition,
                                 std::int64_t start, std::optional<std::int64_t> end, const Wakeup& wakeup)
    : client_(client),
      ends_(ends),
      gate_(gate),
      partition_(std::move(partition)),
      start_(start),
      end_(end),
      position_(start),
      topic_(client.topic(partition_.first)),
      queue_(rd_kafka_queue_new(client.get())) {
  wakeup.listen_to(queue_.get());
  gate_.add(*this);
}

PartitionReader::~PartitionReader() {
  release();
  gate_.remove(*this);
  rd_kafka_queue_io_event_enable(queue_.get(), -1, nullptr, 0);
}

void PartitionReader::start_fetching() {
  if (rd_kafka_consume_start_queue(topic_.get(), partition_.second, position_, queue_.get()) != 0) {
    throw Error(fmt::format("cannot read topic '{}' partition {}: {}", partition_.first, partition_.second,
                            rd_kafka_err2str(rd_kafka_last_error())));
  }
}

void PartitionReader::stop_fetching() noexcept { rd_kafka_consume_stop(topic_.get(), partition_.second); }

void PartitionReader::release() {
  for (rd_kafka_message_t* message : held_) rd_kafka_message_destroy(message);
  held_.clear();
  records_.clear();
  unpacked_ = nullptr;
}

Batch PartitionReader::read(std::size_t most) {
  release();
  if (most == 0 || (end_ && position_ >= *end_)) return {{}, position_, state()};

  const std::unique_lock lock = gate_.hold();
  held_.resize(most);
  held_.resize(std::max<ssize_t>(0, rd_kafka_consume_batch_queue(queue_.get(), 0, held_.data(), most)));
  for (const rd_kafka_message_t* message : held_) {
    at_eof_ = message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    if (at_eof_) {
      // It comes after every record before it, so it also tells of trailing markers and aborted records.
      position_ = std::max(position_, message->offset);
    } else if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR) {
      handle_error(*message);
    } else if (message->offset >= position_) {
      if (!end_ || message->offset < *end_) add_record(*message);
      position_ = message->offset + 1;
    }
  }

  return {records_, position_, state()};
}

void PartitionReader::add_record(const rd_kafka_message_t& message) {
  RawRecord& record = records_.emplace_back(message.offset);
  set_view(message.key, message.key_len, record.key);
  set_view(message.payload, message.len, record.value);
  if (const std::int64_t stamp = rd_kafka_message_timestamp(&message, nullptr); stamp != -1) {
    record.timestamp = time_at(stamp);
  }
  record.headers = Headers(*this, &message);
}

std::span<const Header> PartitionReader::headers_of(const void* message) {
  if (std::exchange(unpacked_, message) == message) return headers_;
  headers_.clear();
  rd_kafka_headers_t* packed = nullptr;
  if (rd_kafka_message_headers(static_cast<const rd_kafka_message_t*>(message), &packed) != RD_KAFKA_RESP_ERR_NO_ERROR)
    return headers_;
  const char* name = nullptr;
  const void* value = nullptr;
  std::size_t size = 0;
  while (rd_kafka_header_get_all(packed, headers_.size(), &name, &value, &size) == RD_KAFKA_RESP_ERR_NO_ERROR) {
    set_view(value, size, headers_.emplace_back(name).value);
  }
  return headers_;
}

void PartitionReader::handle_error(const rd_kafka_message_t& message) {
  const std::string where = fmt::format("topic '{}' partition {}", partition_.first, partition_.second);
  switch (message.err) {
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
    case RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE:
      throw OffsetsLost(fmt::format(
          "{} no longer has offset {}: retention removed records before they were read, or the topic was created anew",
          where, position_));
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
    case RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN:
      return log::warning(fmt::format("waiting for {}: {}", where, rd_kafka_message_errstr(&message)));
    default:
      // librdkafka passes over a batch that it cannot unpack, so going on could lose records.
      throw SystemFault(
          fmt::format("cannot read {} at offset {}: {}", where, position_, rd_kafka_message_errstr(&message)));
  }
}

Batch::State PartitionReader::state() const {
  if (end_) return position_ >= *end_ ? Batch::State::ended : Batch::State::behind;
  if (at_eof_) return Batch::State::caught_up;
  const std::int64_t high = end_at_last_fetch();
  return high >= 0 && high - position_ < small_lag ? Batch::State::caught_up : Batch::State::behind;
}

// Negative before the first.
std::int64_t PartitionReader::end_at_last_fetch() const {
  std::int64_t low = 0;
  std::int64_t high = -1;
  rd_kafka_get_watermark_offsets(client_.get(), partition_.first.c_str(), partition_.second, &low, &high);
  return high;
}

// Fetches tell it sooner, but stop while the queue is full.
std::optional<std::int64_t> PartitionReader::known_end() {
  if (end_) return end_;
  const std::int64_t high = std::max(end_at_last_fetch(), Reader::known_end().value_or(-1));
  return high >= 0 ? std::optional(high) : std::nullopt;
}

std::string PartitionReader::locate(const RawRecord& record) const {
  return to_string(Origin{partition_.first, partition_.second, record.offset});
}

std::optional<double> PartitionReader::progress() const {
  if (!end_) return std::nullopt;
  return position_ >= *end_ ? 1 : static_cast<double>(position_ - start_) / static_cast<double>(*end_ - start_);
}

}  // namespace millrace::detail::kafka
