#include <millrace/connectors/kafka/fetch/batch/fetch_state.hpp>

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/connectors/kafka/client/client.hpp>
#include <millrace/core/log.hpp>

namespace millrace::detail::kafka {
namespace {

constexpr Duration wait_after_refusal{50};
// A broker may lag behind its cluster, so bad news of a topic is believed only once it has lasted this long.
constexpr std::chrono::seconds longest_metadata_lag{10};
// A replica that has fallen behind does not say so. The leader is asked again this often, and then names another.
constexpr std::chrono::minutes longest_stay_with_replica{1};

bool has_lasted(std::optional<FetchState::Instant>& since, FetchState::Instant now) {
  if (!since) since = now;
  return now - *since >= longest_metadata_lag;
}

bool is_transient(rd_kafka_resp_err_t code) {
  constexpr int inconsistent_topic_id = 103;  // librdkafka has no name for it.
  return is_retriable(code) || code == inconsistent_topic_id || code == RD_KAFKA_RESP_ERR_UNKNOWN;
}

}  // namespace

FetchState::FetchState(PartitionRange range, std::shared_ptr<FetchQueue> queue)
    : range_(std::move(range)), queue_(std::move(queue)), next_offset_(range_.start) {
  read_base64(range_.topic_id, topic_id_);
  if (range_.last_read) {
    next_offset_ = range_.last_read->offset + 1;
    last_epoch_ = range_.last_read->leader_epoch;
  }
  is_finished_ = range_.end && range_.start >= *range_.end;
}

std::int32_t FetchState::broker() const {
  if (is_finished_) return no_broker;
  return replica_ != no_broker ? replica_ : leader_.broker;
}

PartitionRequest FetchState::request(std::size_t max_bytes) const {
  max_bytes = std::max(max_bytes, largest_recent_batch_ + largest_recent_batch_ / 8);
  return {.topic = range_.partition.first,
          .topic_id = topic_id_,
          .partition = range_.partition.second,
          .leader_epoch = leader_.epoch,
          .last_read_epoch = last_epoch_,
          .offset = next_offset_,
          .max_bytes =
              static_cast<std::int32_t>(std::min<std::size_t>(max_bytes, std::numeric_limits<std::int32_t>::max()))};
}

// Returns null if the cluster has no topic of this name and id.
const TopicMetadata* FetchState::topic_in(const ClusterMetadata& cluster) const {
  const auto found = cluster.topics.find(range_.partition.first);
  if (found == cluster.topics.end()) return nullptr;
  const TopicMetadata& topic = found->second;
  const bool is_another = !topic.id.empty() && !topic_id_.empty() && topic.id != topic_id_;
  return is_another || topic.error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ? nullptr : &topic;
}

void FetchState::follow(const ClusterMetadata& cluster) {
  const TopicMetadata* topic = topic_in(cluster);
  Leader leader{.epoch = leader_.epoch};
  if (topic != nullptr && topic->leaders.contains(range_.partition.second)) {
    leader = topic->leaders.at(range_.partition.second);
    if (topic_id_.empty()) topic_id_ = topic->id;
    // This broker has not heard of the latest election. Without ids, a lower epoch could also mean a new topic.
    if (leader.epoch != no_epoch && leader.epoch < leader_.epoch && !topic->id.empty()) return;
  }
  if (!cluster.brokers.contains(leader.broker)) leader.broker = no_broker;
  if (replica_ != no_broker && !cluster.brokers.contains(replica_)) leave_replica();
  if (leader.broker == leader_.broker && leader.epoch == leader_.epoch) return;
  leader_ = leader;
  replica_ = no_broker;
  ++generation_;
  needs_validation_ = last_epoch_ != no_epoch && leader.epoch != no_epoch;
  retry_at_ = {};
}

void FetchState::on_metadata(const ClusterMetadata& cluster, Instant now) {
  is_refused_ = false;
  follow(cluster);
  if (const TopicMetadata* topic = topic_in(cluster)) {
    missing_since_.reset();
    if (topic->error != 0) on_error(topic->error, now);
  } else if (has_lasted(missing_since_, now)) {
    fail(std::make_exception_ptr(deleted_topic_error(partition())));
  }
}

void FetchState::on_epoch_end(const EpochEnd& end, Instant now) {
  if (end.error != 0) return on_error(end.error, now);
  // A leader that has not heard of the election that replaced it cannot judge its successor's records. If the epoch
  // stays lower than theirs, the partition has been created anew.
  const bool may_be_stale = leader_.epoch < last_epoch_ && !has_lasted(stale_since_, now);
  if (may_be_stale) return on_error(RD_KAFKA_RESP_ERR_FENCED_LEADER_EPOCH, now);
  stale_since_.reset();
  needs_validation_ = false;
  if (end.epoch < last_epoch_ || end.end_offset < next_offset_)
    fail(std::make_exception_ptr(truncation_error(partition(), std::max(next_offset_, range_.start))));
}

bool FetchState::on_fetched(FetchedPartition& fetched, BufferPool& buffers, Instant now) {
  if (fetched.error != 0) {
    fetched.error == RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE ? on_out_of_range(now) : on_error(fetched.error, now);
    return is_finished_;
  }
  const bool has_batches = take_batches(fetched, buffers);
  const bool is_first = queue_->high_watermark.exchange(fetched.high_watermark) < 0;
  queue_->last_stable_offset = fetched.last_stable_offset;
  if (replica_ != no_broker && now >= leave_replica_at_) leave_replica();
  if (fetched.preferred_replica != no_broker && fetched.preferred_replica != broker()) {
    replica_ = fetched.preferred_replica;
    leave_replica_at_ = now + longest_stay_with_replica;
    ++generation_;
  }
  return has_batches || is_first || is_finished_;
}

// The batches are copied out of the response, so that a partition that is read slowly does not keep all of it.
bool FetchState::take_batches(FetchedPartition& fetched, BufferPool& buffers) {
  std::string_view rest = fetched.batches;
  std::size_t largest = 0;
  std::exception_ptr damage;
  try {
    while (const std::optional<RecordBatch> batch = take_checked_batch(rest)) {
      largest = std::max(largest, batch->records.size());
      if (batch->end_offset <= next_offset_) continue;
      next_offset_ = batch->end_offset;
      last_epoch_ = batch->leader_epoch;
    }
  } catch (const Malformed& error) {
    damage = std::make_exception_ptr(
        read_error(partition(), next_offset_, fmt::format("a batch of records is damaged: {}", error.what())));
  }
  const std::string_view whole = fetched.batches.substr(0, fetched.batches.size() - rest.size());
  if (!whole.empty()) {
    largest_recent_batch_ = largest;
    FetchedBatches copy{.buffer = buffers.take(whole.size()), .aborted = std::move(fetched.aborted)};
    copy.batches = {copy.buffer.bytes().data(), whole.copy(copy.buffer.bytes().data(), whole.size())};
    queue_->reader_is_waiting = false;
    queue_->push(std::move(copy));
  }
  if (damage) fail(damage);
  if (range_.end && next_offset_ >= *range_.end) finish();
  return !whole.empty();
}

void FetchState::on_out_of_range(Instant now) {
  if (replica_ != no_broker) return on_error(RD_KAFKA_RESP_ERR_REPLICA_NOT_AVAILABLE, now);
  if (next_offset_ >= range_.start) return fail(std::make_exception_ptr(lost_offset_error(partition(), next_offset_)));
  // Retention may have removed the last record read and the markers after it, and nothing more.
  next_offset_ = range_.start;
  last_epoch_ = no_epoch;
}

void FetchState::on_error(std::int16_t code, Instant now) {
  const auto error = static_cast<rd_kafka_resp_err_t>(code);
  const SystemFault fault = read_error(partition(), next_offset_, rd_kafka_err2str(error));
  if (!is_transient(error)) return fail(std::make_exception_ptr(fault));
  const bool is_worrying = error == RD_KAFKA_RESP_ERR_UNKNOWN && log::worth_repeating(++unknown_errors_);
  log::write(is_worrying ? log::Level::warning : log::Level::debug, fmt::format("trying again: {}", fault.what()));
  leave_replica();
  is_refused_ = true;
  retry_at_ = now + wait_after_refusal;
}

void FetchState::leave_replica() {
  if (std::exchange(replica_, no_broker) != no_broker) ++generation_;
}

void FetchState::fail(const std::exception_ptr& error) {
  if (!is_finished_) queue_->fail(error);
  finish();
}

void FetchState::finish() {
  is_finished_ = true;
  ++generation_;
}

}  // namespace millrace::detail::kafka
