#include "support/batch_writer.hpp"

#include <crc32c/crc32c.h>
#include <lz4frame.h>
#include <snappy.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

using millrace::detail::kafka::FieldWriter;
using millrace::detail::wire::append_signed;

namespace {

void append_nullable(const std::optional<std::string>& bytes, std::string& out) {
  append_signed(bytes ? std::ssize(*bytes) : -1, out);
  out += bytes.value_or("");
}

std::string bytes_of(const BatchWriter::Record& record) {
  std::string fields(1, '\0');
  append_signed(record.timestamp_delta, fields);
  append_signed(record.offset_delta, fields);
  append_nullable(record.key, fields);
  append_nullable(record.value, fields);
  append_signed(std::ssize(record.headers), fields);
  for (const auto& [name, value] : record.headers) {
    append_nullable(name, fields);
    append_nullable(value, fields);
  }
  std::string whole;
  append_nullable(fields, whole);
  return whole;
}

std::size_t gzip(const std::string& bytes, std::string& out) {
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(bytes.data()),
                  .avail_in = static_cast<uInt>(bytes.size()),
                  .next_out = reinterpret_cast<Bytef*>(out.data()),
                  .avail_out = static_cast<uInt>(out.size())};
  deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  deflate(&stream, Z_FINISH);
  deflateEnd(&stream);
  return stream.total_out;
}

}  // namespace

std::string compress(BatchWriter::Compression codec, const std::string& bytes) {
  using enum BatchWriter::Compression;
  if (codec == none) return bytes;
  std::string out(2 * bytes.size() + 1024, '\0');
  if (codec == gzip) out.resize(::gzip(bytes, out));
  if (codec == snappy) ::snappy::Compress(bytes.data(), bytes.size(), &out);
  if (codec == lz4) out.resize(LZ4F_compressFrame(out.data(), out.size(), bytes.data(), bytes.size(), nullptr));
  if (codec == zstd) out.resize(ZSTD_compress(out.data(), out.size(), bytes.data(), bytes.size(), 1));
  return out;
}

BatchWriter BatchWriter::marker(std::int64_t offset, std::int64_t producer_id, bool commits) {
  const std::string key{0, 0, 0, static_cast<char>(commits)};
  return {.base_offset = offset, .records = {{.key = key}}, .producer_id = producer_id, .is_control = true};
}

std::string BatchWriter::bytes() const {
  std::string all_records;
  for (const Record& record : records) all_records += bytes_of(record);

  FieldWriter checked(false);
  checked.number(
      static_cast<std::int16_t>(static_cast<int>(compression) | (producer_id ? 0x10 : 0) | (is_control ? 0x20 : 0)));
  checked.number<std::int32_t>(records.empty() ? 0 : records.back().offset_delta);
  checked.number<std::int64_t>(1000);  // The base timestamp.
  checked.number<std::int64_t>(2000);  // The latest timestamp.
  checked.number(producer_id.value_or(-1));
  checked.number<std::int16_t>(0);  // The producer's epoch.
  checked.number<std::int32_t>(0);  // The first sequence number.
  checked.number(static_cast<std::int32_t>(records.size()));
  const std::string tail = checked.take() + compress(compression, all_records);

  FieldWriter counted(false);
  counted.number<std::int32_t>(0);  // The leader epoch.
  counted.number<std::int8_t>(2);   // The message format.
  counted.number(static_cast<std::int32_t>(crc32c::Crc32c(tail)));
  FieldWriter batch(false);
  batch.number(base_offset);
  batch.bytes(counted.take() + tail);
  return batch.take();
}
