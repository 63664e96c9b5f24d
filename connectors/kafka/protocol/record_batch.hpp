#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include <millrace/connectors/kafka/protocol/decompressor.hpp>
#include <millrace/connectors/kafka/protocol/encoding.hpp>
#include <millrace/engine/io/topics.hpp>

// Kafka's record batches, in message format 2. Everything here throws `Malformed`.
namespace millrace::detail::kafka {

/// A batch's header, and a view of its records.
struct RecordBatch {
  std::int64_t base_offset = 0;
  /// The offset after the batch. Compaction may have removed any of the records before it.
  std::int64_t end_offset = 0;
  std::int32_t leader_epoch = 0;
  Compression compression = Compression::none;
  bool has_append_time = false;
  bool is_transactional = false;
  /// The batch holds a marker, such as the end of a transaction, and no records for applications.
  bool is_control = false;
  std::int64_t base_timestamp = 0;
  std::int64_t max_timestamp = 0;
  std::int64_t producer_id = 0;
  std::int32_t record_count = 0;
  /// The records, compressed as `compression` says.
  std::string_view records;
};

/// Removes the first batch from `batches` and returns it. Returns nothing if no whole batch is left.
[[nodiscard]] std::optional<RecordBatch> take_batch(std::string_view& batches);

/// Like `take_batch`, and also checks the batch's CRC.
[[nodiscard]] std::optional<RecordBatch> take_checked_batch(std::string_view& batches);

/// Steps through the records of one batch.
class RecordCursor {
 public:
  RecordCursor() = default;
  /// `records` are the batch's records after decompression.
  RecordCursor(const RecordBatch& batch, std::string_view records);

  [[nodiscard]] bool done() const { return left_ == 0; }

  /// Sets the offset, timestamp, key and value of a new `record`. Returns the bytes of its headers for `read_headers`,
  /// which are empty if it has none.
  [[gnu::always_inline]] std::string_view next(RawRecord& record) {
    // Each record's start depends on the length of the one before, so the processor cannot load them side by side
    // itself.
    const char* const start = in_.rest().data();
    FieldReader in(in_.raw(in_.signed_varint()));
    if (const std::size_t step = in_.rest().data() - start; records_ahead * step < in_.rest().size())
      __builtin_prefetch(in_.rest().data() + records_ahead * step);
    in.raw(1);  // The record's attributes, which Kafka does not use.
    const std::uint64_t timestamp = base_timestamp_ + (in.signed_varint() & timestamp_delta_mask_);
    if (timestamp != no_timestamp) record.timestamp = time_at(static_cast<std::int64_t>(timestamp));
    const std::int64_t delta = in.signed_varint();
    if (delta < least_delta_ || delta >= end_delta_) FieldReader::refuse("the offsets of its records are out of order");
    least_delta_ = delta + 1;
    record.offset = base_offset_ + delta;
    if (const std::int64_t size = in.signed_varint(); size >= 0) record.key.emplace(in.raw(size));
    if (const std::int64_t size = in.signed_varint(); size >= 0) record.value.emplace(in.raw(size));
    if (--left_ == 0) check_end();
    return in.rest() == std::string_view("\0", 1) ? std::string_view() : checked_headers(in.rest());
  }

 private:
  static constexpr std::uint64_t no_timestamp = -1;
  static constexpr std::size_t records_ahead = 8;

  void check_end() const;
  static std::string_view checked_headers(std::string_view headers);

  FieldReader in_;
  std::int32_t left_ = 0;
  std::int64_t base_offset_ = 0;
  std::int64_t least_delta_ = 0;
  std::int64_t end_delta_ = 0;
  std::uint64_t base_timestamp_ = 0;
  /// Zero if the broker has stamped the batch, because all its records then have the same time.
  std::uint64_t timestamp_delta_mask_ = 0;
};

/// Replaces the contents of `into` with the headers whose bytes `RecordCursor::next` has returned.
void read_headers(std::string_view headers, std::vector<Header>& into);

struct AbortedTransaction {
  std::int64_t producer_id = 0;
  std::int64_t first_offset = 0;
};

/// A broker sends the batches of aborted transactions too, with a list of where those transactions begin. This class
/// picks out the batches that an application may see.
class CommittedFilter {
 public:
  explicit CommittedFilter(std::vector<AbortedTransaction> aborted = {});

  /// Returns false for a marker or an aborted batch. Pass all batches of the response's partition, in order.
  [[nodiscard]] bool admits(const RecordBatch& batch);

 private:
  /// The transactions that have not begun yet, with the earliest last.
  std::vector<AbortedTransaction> upcoming_;
  std::set<std::int64_t> aborting_producers_;
};

}  // namespace millrace::detail::kafka
