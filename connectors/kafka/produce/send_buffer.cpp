#include <millrace/connectors/kafka/produce/send_buffer.hpp>

#include <algorithm>

#include <boost/scope/scope_exit.hpp>

#include <millrace/core/thread_progress.hpp>
#include <millrace/engine/io/clock.hpp>

namespace millrace::detail::kafka {
namespace {

// Runs go out this often even if they are small, so that a commit finds little left to send.
constexpr Duration longest_linger{50};
// This is room for a batch's header.
constexpr std::size_t batch_header_room = 100;

std::size_t size_setting(const Client& client, const char* name) { return std::stoull(client.property(name)); }

}  // namespace

SendBuffer::SendBuffer(const Client& client, Produce produce)
    : client_(client),
      produce_(std::move(produce)),
      batch_bytes_(std::min(size_setting(client, "batch.size"), size_setting(client, "message.max.bytes"))),
      batch_records_(size_setting(client, "batch.num.messages")),
      most_bytes_(size_setting(client, "queue.buffering.max.kbytes") * 1024),
      most_records_(size_setting(client, "queue.buffering.max.messages")) {}

SendBuffer::Partition& SendBuffer::add_partition(rd_kafka_topic_t* topic, std::int32_t number) {
  return partitions_.emplace_back(topic, number);
}

void SendBuffer::add(Partition& partition, const OutRecord& record) {
  const std::size_t size = RecordRun::size_in_batch(record);
  const RecordRun& run = partition.filling;
  if (run.records() == batch_records_ || (run.records() > 0 && batch_header_room + run.bytes() + size > batch_bytes_)) {
    wait_for_deliveries([&] { return partition.undelivered == 0; });
    send(partition);
  }
  // librdkafka takes a limit of zero records to mean none.
  const auto has_room = [&] { return records_ == 0 || (bytes_ + size <= most_bytes_ && records_ != most_records_); };
  if (!has_room()) wait_for_deliveries([&] { return has_room() || (send_runs(), false); });

  partition.filling.add(record, buffers_);
  bytes_ += size;
  ++records_;
  if (!waiting_since_) waiting_since_ = SystemClock().now();
}

// The first wait is a flush, which makes librdkafka send what it holds without lingering.
template <class Condition>
void SendBuffer::wait_for_deliveries(const Condition& until) {
  for (bool is_first = true; !until(); is_first = false) {
    is_first ? void(rd_kafka_flush(client_.get(), 1)) : client_.poll(10);
    thread_progress.beat();
  }
}

bool SendBuffer::send_runs() {
  if (!waiting_since_) return false;
  bool any_left = false;
  for (Partition& partition : partitions_) {
    if (partition.filling.records() == 0) continue;
    partition.undelivered == 0 ? send(partition) : void(any_left = true);
  }
  waiting_since_ = any_left ? std::optional(SystemClock().now()) : std::nullopt;
  return any_left;
}

void SendBuffer::send_lingering_runs() {
  if (!waiting_since_ || !elapsed(*waiting_since_, SystemClock().now(), longest_linger)) return;
  client_.poll();
  send_runs();
}

// The loop counts as one undelivered record, so that the run lasts until it ends, whatever reports come meanwhile.
void SendBuffer::send(Partition& partition) {
  if (partition.filling.records() == 0) return;
  partition.sending = std::exchange(partition.filling, {});
  ++partition.undelivered;
  const boost::scope::scope_exit finish([&] { on_report(partition); });
  partition.sending.for_each([&](const OutRecord& record) {
    produce_(partition, record);
    ++partition.undelivered;
  });
}

void SendBuffer::on_report(Partition& partition) {
  if (--partition.undelivered == 0) drop(partition.sending);
}

void SendBuffer::discard() {
  for (Partition& partition : partitions_) drop(partition.filling);
  waiting_since_.reset();
}

void SendBuffer::drop(RecordRun& run) {
  bytes_ -= run.bytes();
  records_ -= run.records();
  run = {};
}

}  // namespace millrace::detail::kafka
