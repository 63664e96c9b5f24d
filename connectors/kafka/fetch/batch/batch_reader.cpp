#include <millrace/connectors/kafka/fetch/batch/batch_reader.hpp>

#include <algorithm>

#include <fmt/format.h>

namespace millrace::detail::kafka {
namespace {

// Small batches are decompressed side by side, up to this size, so that one read can return the records of many.
constexpr std::size_t usual_decompressed_bytes = std::size_t{128} << 10;

std::optional<RecordEpoch> if_known(RecordEpoch record) {
  return record.leader_epoch >= 0 ? std::optional(record) : std::nullopt;
}

}  // namespace

BatchReader::BatchReader(Shared& shared, const PartitionRange& range, std::shared_ptr<FetchQueue> queue)
    : PartitionReader(range, shared.ends), shared_(shared), queue_(std::move(queue)), read_before_(range.last_read) {}

BatchReader::~BatchReader() {
  hold_decompressed({});
  shared_.on_close(*queue_);
}

Batch BatchReader::read(std::size_t most) {
  if (!records_.empty()) {
    read_before_ = if_known(batch_ends_.back());
    records_.clear();
    batch_ends_.clear();
    header_bytes_.clear();
    headers_read_from_ = nullptr;
  }
  try {
    while (records_.size() < most && !has_ended() && (!cursor_.done() || begin_next_batch())) take_records(most);
  } catch (const Malformed& damage) {
    throw read_error(range_.partition, position_, fmt::format("a batch of records is damaged: {}", damage.what()));
  }
  if (records_.empty() && has_ended()) {
    fetched_ = {};
    hold_decompressed({});
  }
  return {records_, position_, state()};
}

// Returns false if there is no batch, or if the next one has to wait until `records_` are no longer in use.
bool BatchReader::begin_next_batch() {
  for (;;) {
    if (has_ended() || (fetched_.batches.empty() && (!records_.empty() || !take_from_queue()))) return false;
    std::string_view rest = fetched_.batches;
    const RecordBatch batch = take_batch(rest).value();
    // Asking the filter twice about the same batch of records does no harm.
    if (filter_.admits(batch) && batch.record_count > 0) {
      const std::optional<std::string_view> records = records_of(batch);
      if (!records) return false;
      fetched_.batches = rest;
      batch_ = batch;
      cursor_ = RecordCursor(batch, *records);
      return true;
    }
    fetched_.batches = rest;
    position_ = std::max(position_, std::min(batch.end_offset, range_.end.value_or(batch.end_offset)));
  }
}

bool BatchReader::take_from_queue() {
  if (fetched_.buffer.size() > 0) {
    fetched_ = {};
    hold_decompressed({});
  }
  std::optional<FetchedBatches> next = queue_->pop();
  if (next) {
    fetched_ = std::move(*next);
    filter_ = CommittedFilter(std::move(fetched_.aborted));
  }
  if (next || (!queue_->reader_is_waiting && !queue_->reader_is_waiting.exchange(true))) shared_.on_demand();
  return next.has_value();
}

// Returns nothing if the batch does not fit beside those that are in use.
std::optional<std::string_view> BatchReader::records_of(const RecordBatch& batch) {
  if (batch.compression == Compression::none) return batch.records;
  const auto grown = [&](std::size_t size) { return static_cast<std::size_t>(static_cast<double>(size) * growth_); };
  std::size_t wanted = grown(batch.records.size());
  if (!records_.empty() && wanted > room_.size()) return std::nullopt;
  wanted = std::max(wanted, std::min(grown(fetched_.batches.size()), usual_decompressed_bytes));

  std::optional<std::size_t> size;
  for (; !size; wanted = 2 * room_.size()) {
    if (records_.empty()) {
      hold_decompressed({});
      hold_decompressed(shared_.buffers.take(std::min(wanted, shared_.largest_batch)));
    }
    size = shared_.decompressor.decompress(batch.compression, batch.records, room_);
    if (!size && !records_.empty()) return std::nullopt;
    if (!size && room_.size() == shared_.largest_batch)
      throw oversized_batch_error("cannot read " + locate(RawRecord(position_)), shared_.largest_batch);
  }
  growth_ = 1.2 * static_cast<double>(*size) / static_cast<double>(batch.records.size());
  return std::string_view(std::exchange(room_, room_.subspan(*size)).data(), *size);
}

void BatchReader::take_records(std::size_t most) {
  const std::size_t before = records_.size();
  const std::int64_t end = range_.end.value_or(batch_.end_offset);
  RecordCursor cursor = cursor_;  // A local copy can stay in registers.
  for (std::size_t left = most - before; left > 0 && !cursor.done();) {
    RawRecord& record = records_.emplace_back(0);
    const std::string_view headers = cursor.next(record);
    if (record.offset < position_ || record.offset >= end) [[unlikely]] {
      // The offsets between the last record read and the start used to hold markers or aborted records.
      if (range_.last_read && record.offset > range_.last_read->offset && record.offset < range_.start)
        throw truncation_error(range_.partition, range_.start);
      records_.pop_back();
      continue;
    }
    record.producer_id = batch_.producer_id;
    if (!headers.empty()) record.headers = Headers(*this, &header_bytes_.emplace_back(headers));
    --left;
  }
  cursor_ = cursor;
  if (records_.size() > before) batch_ends_.push_back({records_.back().offset, batch_.leader_epoch});
  position_ = std::max(position_, cursor.done() ? std::min(batch_.end_offset, end) : records_.back().offset + 1);
}

std::span<const Header> BatchReader::headers_of(const void* record) {
  if (std::exchange(headers_read_from_, record) != record)
    read_headers(*static_cast<const std::string_view*>(record), headers_);
  return headers_;
}

std::optional<RecordEpoch> BatchReader::last_epoch(std::int64_t position) const {
  if (position > position_) return std::nullopt;
  const auto next = std::ranges::lower_bound(records_, position, {}, &RawRecord::offset);
  if (next == records_.begin())
    return position == (records_.empty() ? position_ : next->offset) ? read_before_ : std::nullopt;
  const std::int64_t offset = std::prev(next)->offset;
  return if_known({offset, std::ranges::lower_bound(batch_ends_, offset, {}, &RecordEpoch::offset)->leader_epoch});
}

void BatchReader::hold_decompressed(BufferPool::Buffer buffer) {
  if (decompressed_.size() > 0) --shared_.decompressing_readers;
  decompressed_ = std::move(buffer);
  if (decompressed_.size() > 0) ++shared_.decompressing_readers;
  room_ = decompressed_.bytes().first(std::min(decompressed_.size(), shared_.largest_batch));
}

// Reading compressed batches first takes more memory, so the batches that are already decompressed go before them.
bool BatchReader::holds_scarce_memory() const {
  if (shared_.buffers.available() > 0) return false;
  if (shared_.decompressing_readers > 0) return decompressed_.size() > 0;
  return fetched_.buffer.size() > 0 || queue_->bytes() > 0;
}

bool BatchReader::at_stable_end() const {
  const std::int64_t stable = queue_->last_stable_offset;
  return stable >= 0 && position_ >= stable;
}

}  // namespace millrace::detail::kafka
