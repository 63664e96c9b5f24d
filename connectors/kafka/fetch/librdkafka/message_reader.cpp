#include <millrace/connectors/kafka/fetch/librdkafka/message_reader.hpp>

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include <millrace/core/error.hpp>
#include <millrace/core/log.hpp>

namespace millrace::detail::kafka {
namespace {

// Sets the optional in place, because copying an optional that has just been written stalls the processor.
void set_view(const void* bytes, std::size_t size, std::optional<std::string_view>& view) {
  if (bytes != nullptr) view.emplace(static_cast<const char*>(bytes), size);
}

std::optional<RecordEpoch> epoch_of(const rd_kafka_message_t& message) {
  const std::int32_t epoch = rd_kafka_message_leader_epoch(&message);
  return epoch >= 0 ? std::optional(RecordEpoch{message.offset, epoch}) : std::nullopt;
}

}  // namespace

MessageReader::MessageReader(const Shared& shared, const PartitionRange& range)
    : PartitionReader(range, shared.ends),
      shared_(shared),
      last_read_(range.last_read),
      topic_(shared_.client.topic(range_.partition.first)),
      queue_(rd_kafka_queue_new(shared_.client.get())) {
  const auto on_arrival = [](rd_kafka_t* /*handle*/, void* self) {
    auto& reader = *static_cast<MessageReader*>(self);
    if (!reader.may_have_messages_.exchange(true)) reader.shared_.wakeup.notify();
  };
  rd_kafka_queue_cb_event_enable(queue_.get(), on_arrival, this);
  shared_.fetch_wait.add_partition();
  shared_.controller.add(*this);
}

MessageReader::~MessageReader() {
  release();
  shared_.controller.remove(*this);
  shared_.fetch_wait.remove_partition();
  rd_kafka_queue_cb_event_enable(queue_.get(), nullptr, nullptr);
}

// When librdkafka is given a leader epoch, it first asks the leader to confirm that the log reaches this offset in that
// epoch.
void MessageReader::start_fetching() {
  const std::int64_t offset = last_read_ ? last_read_->offset + 1 : position_;
  fetches_early_ = offset < position_;
  if (rd_kafka_consume_start_queue(topic_.get(), range_.partition.second, offset, queue_.get()) != 0) {
    throw Error(fmt::format("cannot read topic '{}' partition {}: {}", range_.partition.first, range_.partition.second,
                            rd_kafka_err2str(rd_kafka_last_error())));
  }
  if (!last_read_) return;
  const PartitionList list(rd_kafka_topic_partition_list_new(1));
  rd_kafka_topic_partition_t* place =
      rd_kafka_topic_partition_list_add(list.get(), range_.partition.first.c_str(), range_.partition.second);
  place->offset = offset;
  rd_kafka_topic_partition_set_leader_epoch(place, last_read_->leader_epoch);
  const Failure ignored(rd_kafka_seek_partitions(shared_.client.get(), list.get(), 0));
}

void MessageReader::stop_fetching() noexcept { rd_kafka_consume_stop(topic_.get(), range_.partition.second); }

void MessageReader::release() {
  for (rd_kafka_message_t* message : held_) rd_kafka_message_destroy(message);
  held_.clear();
  records_.clear();
  unpacked_ = nullptr;
}

Batch MessageReader::read(std::size_t most) {
  release();
  if (most == 0 || has_ended()) return {{}, position_, state()};

  shared_.controller.rethrow_failure();
  if (may_have_messages_.load(std::memory_order_relaxed)) take_messages(most);
  return {records_, position_, state()};
}

void MessageReader::take_messages(std::size_t most) {
  const std::unique_lock lock = shared_.controller.lock_partitions();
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
      if (!range_.end || message->offset < *range_.end) add_record(*message);
      position_ = message->offset + 1;
      last = message;
    } else if (fetches_early_) {
      throw truncation_error(range_.partition, position_);  // This offset used to hold a marker or an aborted record.
    }
  }
  if (last == nullptr) return;
  shared_.fetch_wait.note_messages();
  fetches_early_ = false;
  read_before_batch_ = last_read_;
  last_read_ = epoch_of(*last);
}

std::optional<RecordEpoch> MessageReader::last_epoch(std::int64_t position) const {
  if (position >= position_) return position == position_ ? last_read_ : std::nullopt;
  for (const rd_kafka_message_t* message : std::views::reverse(held_)) {
    if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR && message->offset < position) return epoch_of(*message);
  }
  return !records_.empty() && records_.front().offset == position ? read_before_batch_ : std::nullopt;
}

void MessageReader::add_record(const rd_kafka_message_t& message) {
  RawRecord& record = records_.emplace_back(message.offset);
  set_view(message.key, message.key_len, record.key);
  set_view(message.payload, message.len, record.value);
  if (const std::int64_t stamp = rd_kafka_message_timestamp(&message, nullptr); stamp != -1) {
    record.timestamp = time_at(stamp);
  }
  record.headers = Headers(*this, &message);
}

std::span<const Header> MessageReader::headers_of(const void* message) {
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

void MessageReader::handle_error(const rd_kafka_message_t& message) {
  const std::string_view why = rd_kafka_message_errstr(&message);
  switch (message.err) {
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
    case RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE:
      if (why.find(rd_kafka_err2str(RD_KAFKA_RESP_ERR__LOG_TRUNCATION)) != std::string_view::npos)
        throw truncation_error(range_.partition, position_);
      if (fetches_early_) {
        // Retention may have removed the last record and the markers after it, and nothing more.
        last_read_.reset();
        stop_fetching();
        return start_fetching();
      }
      throw lost_offset_error(range_.partition, position_);
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
      throw deleted_topic_error(range_.partition);
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
    case RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN:
      return log::warning(
          fmt::format("waiting for topic '{}' partition {}: {}", range_.partition.first, range_.partition.second, why));
    default:
      // librdkafka skips a batch that it cannot decode, so continuing could lose records.
      throw read_error(range_.partition, position_, why);
  }
}

std::int64_t MessageReader::high_watermark() const {
  std::int64_t low = 0;
  std::int64_t high = -1;
  rd_kafka_get_watermark_offsets(shared_.client.get(), range_.partition.first.c_str(), range_.partition.second, &low,
                                 &high);
  return high;
}

}  // namespace millrace::detail::kafka
