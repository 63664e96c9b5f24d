#include <millrace/connectors/kafka/fetch/partition_reader.hpp>

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include <millrace/core/error.hpp>
#include <millrace/core/log.hpp>
#include <millrace/engine/recovery/compatibility.hpp>

namespace millrace::detail::kafka {
namespace {

// A reader that lags by fewer offsets than this counts as caught up.
constexpr std::int64_t small_lag = 2000;

// Sets the optional in place, because copying an optional that has just been written stalls the processor.
void set_view(const void* bytes, std::size_t size, std::optional<std::string_view>& view) {
  if (bytes != nullptr) view.emplace(static_cast<const char*>(bytes), size);
}

std::optional<RecordEpoch> epoch_of(const rd_kafka_message_t& message) {
  const std::int32_t epoch = rd_kafka_message_leader_epoch(&message);
  return epoch >= 0 ? std::optional(RecordEpoch{message.offset, epoch}) : std::nullopt;
}

}  // namespace

PartitionReader::PartitionReader(const Shared& shared, TopicPartition partition, const Range& range)
    : shared_(shared),
      partition_(std::move(partition)),
      start_(range.start),
      end_(range.end),
      position_(range.start),
      last_read_(range.last_read && range.last_read->offset < range.start ? range.last_read : std::nullopt),
      topic_(shared_.client.topic(partition_.first)),
      queue_(rd_kafka_queue_new(shared_.client.get())) {
  const auto on_arrival = [](rd_kafka_t* /*handle*/, void* self) {
    auto& reader = *static_cast<PartitionReader*>(self);
    if (!reader.may_have_messages_.exchange(true)) reader.shared_.wakeup.notify();
  };
  rd_kafka_queue_cb_event_enable(queue_.get(), on_arrival, this);
  shared_.fetch_wait.add_partition();
  shared_.controller.add(*this);
}

PartitionReader::~PartitionReader() {
  release();
  shared_.controller.remove(*this);
  shared_.fetch_wait.remove_partition();
  rd_kafka_queue_cb_event_enable(queue_.get(), nullptr, nullptr);
}

// When librdkafka is given a leader epoch, it first asks the leader to confirm that the log reaches this offset in that
// epoch. The transaction markers between the last record and the position may belong to a later epoch, so fetching
// starts right after the last record.
void PartitionReader::start_fetching() {
  const std::int64_t offset = last_read_ ? last_read_->offset + 1 : position_;
  fetches_early_ = offset < position_;
  if (rd_kafka_consume_start_queue(topic_.get(), partition_.second, offset, queue_.get()) != 0) {
    throw Error(fmt::format("cannot read topic '{}' partition {}: {}", partition_.first, partition_.second,
                            rd_kafka_err2str(rd_kafka_last_error())));
  }
  if (!last_read_) return;
  const PartitionList list(rd_kafka_topic_partition_list_new(1));
  rd_kafka_topic_partition_t* place =
      rd_kafka_topic_partition_list_add(list.get(), partition_.first.c_str(), partition_.second);
  place->offset = offset;
  rd_kafka_topic_partition_set_leader_epoch(place, last_read_->leader_epoch);
  const Failure ignored(rd_kafka_seek_partitions(shared_.client.get(), list.get(), 0));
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

  shared_.controller.rethrow_failure();
  if (may_have_messages_.load(std::memory_order_relaxed)) take_messages(most);
  return {records_, position_, state()};
}

void PartitionReader::take_messages(std::size_t most) {
  const std::unique_lock lock = shared_.controller.lock_fetchers();
  may_have_messages_ = false;
  held_.resize(most);
  held_.resize(std::max<ssize_t>(0, rd_kafka_consume_batch_queue(queue_.get(), 0, held_.data(), most)));
  if (rd_kafka_queue_length(queue_.get()) > 0) may_have_messages_ = true;
  const rd_kafka_message_t* last = nullptr;
  for (const rd_kafka_message_t* message : held_) {
    at_eof_ = message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    if (at_eof_) {
      // The end-of-partition event follows all earlier records, so its offset also skips trailing markers and aborted
      // records.
      position_ = std::max(position_, message->offset);
      fetches_early_ = false;
    } else if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR) {
      handle_error(*message);
    } else if (message->offset >= position_) {
      if (!end_ || message->offset < *end_) add_record(*message);
      position_ = message->offset + 1;
      last = message;
    } else if (fetches_early_) {
      refuse_truncated();  // This offset used to hold a marker or an aborted record.
    }
  }
  if (last == nullptr) return;
  shared_.fetch_wait.note_messages();
  fetches_early_ = false;
  read_before_batch_ = last_read_;
  last_read_ = epoch_of(*last);
}

std::optional<RecordEpoch> PartitionReader::last_epoch(std::int64_t position) const {
  if (position >= position_) return position == position_ ? last_read_ : std::nullopt;
  for (const rd_kafka_message_t* message : std::views::reverse(held_)) {
    if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR && message->offset < position) return epoch_of(*message);
  }
  return !records_.empty() && records_.front().offset == position ? read_before_batch_ : std::nullopt;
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

void PartitionReader::refuse_truncated() const {
  throw SystemFault(
      fmt::format("topic '{}' partition {} was truncated, as by an unclean leader election, or the topic was created "
                  "anew. It has lost records before offset {} that had been read, and others may have their offsets "
                  "now. To work the results out from what it holds, {}",
                  partition_.first, partition_.second, position_, start_over));
}

void PartitionReader::handle_error(const rd_kafka_message_t& message) {
  const std::string where = fmt::format("topic '{}' partition {}", partition_.first, partition_.second);
  const std::string_view why = rd_kafka_message_errstr(&message);
  switch (message.err) {
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
    case RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE:
      if (why.find(rd_kafka_err2str(RD_KAFKA_RESP_ERR__LOG_TRUNCATION)) != std::string_view::npos) refuse_truncated();
      if (fetches_early_) {
        // Retention may have removed the last record and the markers after it, and nothing more.
        last_read_.reset();
        stop_fetching();
        return start_fetching();
      }
      throw OffsetsLost(
          fmt::format("{} no longer has offset {}: retention removed records before they were read, or the partition "
                      "was truncated, or the topic was created anew",
                      where, position_));
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
      throw SystemFault(fmt::format(
          "{} is gone: the topic was deleted. If it is created anew, the offsets that were read of it mean nothing; {}",
          where, start_over));
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
    case RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN:
      return log::warning(fmt::format("waiting for {}: {}", where, why));
    default:
      // librdkafka skips a batch that it cannot decode, so continuing could lose records.
      throw SystemFault(fmt::format("cannot read {} at offset {}: {}", where, position_, why));
  }
}

Batch::State PartitionReader::state() const {
  if (end_) return position_ >= *end_ ? Batch::State::ended : Batch::State::behind;
  if (at_eof_) return Batch::State::caught_up;
  const std::int64_t high = end_at_last_fetch();
  return high >= 0 && high - position_ < small_lag ? Batch::State::caught_up : Batch::State::behind;
}

// Returns a negative number before the first fetch.
std::int64_t PartitionReader::end_at_last_fetch() const {
  std::int64_t low = 0;
  std::int64_t high = -1;
  rd_kafka_get_watermark_offsets(shared_.client.get(), partition_.first.c_str(), partition_.second, &low, &high);
  return high;
}

// Fetches report the end sooner than probes do, but they stop while the queue is full. So both are used.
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
