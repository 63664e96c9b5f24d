#include <millrace/connectors/kafka/protocol/record_batch.hpp>

#include <algorithm>
#include <limits>

#include <crc32c/crc32c.h>

namespace millrace::detail::kafka {
namespace {

// A batch starts with its base offset, its length, its leader epoch, its format and its CRC. The length counts the
// bytes after it, and the CRC covers the bytes after it.
constexpr std::size_t end_of_length = 12;
constexpr std::size_t start_of_crc = 17;

// This is librdkafka's limit too. An empty header takes two bytes in a batch, and twenty times as many once it is read.
constexpr std::int64_t most_headers = 100'000;

constexpr unsigned compression_bits = 0x07;
constexpr unsigned append_time_bit = 0x08;
constexpr unsigned transactional_bit = 0x10;
constexpr unsigned control_bit = 0x20;

template <class Visit>
void visit_headers(std::string_view headers, const Visit& visit) {
  FieldReader in(headers);
  const std::int64_t count = in.signed_varint();
  if (count < 0 || count > most_headers) throw Malformed("a record claims more than 100,000 headers");
  for (std::int64_t left = count; left > 0; --left) {
    Header header{.name = in.raw(in.signed_varint())};
    if (const std::int64_t size = in.signed_varint(); size >= 0) header.value = in.raw(size);
    visit(header);
  }
  if (!in.rest().empty()) throw Malformed("a record is longer than its fields");
}

// A marker's key is a version and a type. Compaction can leave a control batch empty.
bool is_abort_marker(const RecordBatch& batch) {
  if (batch.record_count == 0) return false;
  if (batch.compression != Compression::none) throw Malformed("a transaction marker is compressed");
  RawRecord marker(0);
  RecordCursor(batch, batch.records).next(marker);
  FieldReader key(marker.key.value_or(""));
  key.number<std::int16_t>();
  return key.number<std::int16_t>() == 0;
}

}  // namespace

std::optional<RecordBatch> take_batch(std::string_view& batches) {
  if (batches.size() < end_of_length) return std::nullopt;
  FieldReader outer(batches);
  RecordBatch batch{.base_offset = outer.number<std::int64_t>()};
  const auto length = outer.number<std::int32_t>();
  if (length > std::ssize(outer.rest())) return std::nullopt;

  FieldReader in(outer.raw(length));
  batch.leader_epoch = in.number<std::int32_t>();
  if (in.number<std::int8_t>() != 2) {
    throw Malformed(
        "it is not in message format 2. If it was written before Kafka 0.11, run with --fetcher librdkafka");
  }
  in.number<std::uint32_t>();  // The CRC.
  const auto attributes = in.number<std::uint16_t>();
  batch.compression = static_cast<Compression>(attributes & compression_bits);
  batch.has_append_time = (attributes & append_time_bit) != 0;
  batch.is_transactional = (attributes & transactional_bit) != 0;
  batch.is_control = (attributes & control_bit) != 0;
  const auto last_offset_delta = in.number<std::int32_t>();
  batch.base_timestamp = in.number<std::int64_t>();
  batch.max_timestamp = in.number<std::int64_t>();
  batch.producer_id = in.number<std::int64_t>();
  in.number<std::int16_t>();  // The producer's epoch.
  in.number<std::int32_t>();  // The first sequence number.
  batch.record_count = in.number<std::int32_t>();
  batch.records = in.rest();
  if (batch.base_offset < 0 || last_offset_delta < 0 || batch.record_count < 0 ||
      batch.base_offset >= std::numeric_limits<std::int64_t>::max() - last_offset_delta) {
    throw Malformed("its offsets are impossible");
  }
  batch.end_offset = batch.base_offset + last_offset_delta + 1;
  batches = outer.rest();
  return batch;
}

std::optional<RecordBatch> take_checked_batch(std::string_view& batches) {
  std::string_view rest = batches;
  const std::optional<RecordBatch> batch = take_batch(rest);
  if (!batch) return std::nullopt;
  FieldReader in(batches.substr(start_of_crc, batches.size() - rest.size() - start_of_crc));
  const auto expected = in.number<std::uint32_t>();
  if (crc32c::Crc32c(in.rest().data(), in.rest().size()) != expected) throw Malformed("its CRC is wrong");
  batches = rest;
  return batch;
}

RecordCursor::RecordCursor(const RecordBatch& batch, std::string_view records)
    : in_(records),
      left_(batch.record_count),
      base_offset_(batch.base_offset),
      end_delta_(batch.end_offset - batch.base_offset),
      base_timestamp_(batch.has_append_time ? batch.max_timestamp : batch.base_timestamp),
      timestamp_delta_mask_(batch.has_append_time ? 0 : -1) {}

void RecordCursor::check_end() const {
  if (!in_.rest().empty()) throw Malformed("it has more records than it says");
}

std::string_view RecordCursor::checked_headers(std::string_view headers) {
  visit_headers(headers, [](const Header&) {});
  return headers;
}

void read_headers(std::string_view headers, std::vector<Header>& into) {
  into.clear();
  visit_headers(headers, [&](const Header& header) { into.push_back(header); });
}

CommittedFilter::CommittedFilter(std::vector<AbortedTransaction> aborted) : upcoming_(std::move(aborted)) {
  std::ranges::sort(upcoming_, std::ranges::greater(), &AbortedTransaction::first_offset);
}

bool CommittedFilter::admits(const RecordBatch& batch) {
  for (; !upcoming_.empty() && upcoming_.back().first_offset < batch.end_offset; upcoming_.pop_back())
    aborting_producers_.insert(upcoming_.back().producer_id);
  const bool is_aborted = batch.is_transactional && aborting_producers_.contains(batch.producer_id);
  if (is_aborted && batch.is_control && is_abort_marker(batch)) aborting_producers_.erase(batch.producer_id);
  return !is_aborted && !batch.is_control;
}

}  // namespace millrace::detail::kafka
