// Numbers and strings are those of codec/wire.hpp. A record's info is
//
//   signed time, signed w
//   origin: bytes topic, signed partition, signed offset, bytes branch
//   varint four times the count of headers, plus 2 if the record has a correlation id, plus 1 if it has a key
//   bytes correlation id, if it has one
//   each header: bytes name, then byte 1 and bytes value, or byte 0
//
// A packed record is its info, then its value (codec/stored.hpp), or nothing for a delete. A keyed one is its key
// (codec/ordered.hpp) as bytes, then the packed record.
#include <millrace/engine/packed_record.hpp>

#include <millrace/codec/ordered.hpp>
#include <millrace/codec/stored.hpp>

namespace millrace::detail {

void append_origin(const Origin& origin, std::string& out) {
  append_ordered_text(origin.topic, out);
  wire::append_sortable(origin.partition, out);
  wire::append_sortable(origin.offset, out);
  append_ordered_text(origin.branch, out);
}

RecordInfo branched(const RecordInfo& info, std::int64_t index, std::string& buffer) {
  wire::append_sortable(index, buffer.assign(info.origin.branch));
  RecordInfo made = info;
  made.origin.branch = buffer;
  return made;
}

void append_info(const RecordInfo& info, std::string& out) {
  wire::append_signed(millis(info.time), out);
  wire::append_signed(millis(info.watermark), out);
  wire::append_bytes(info.origin.topic, out);
  wire::append_signed(info.origin.partition, out);
  wire::append_signed(info.origin.offset, out);
  wire::append_bytes(info.origin.branch, out);
  const std::span<const Header> headers = info.headers.all();
  const bool correlated = !info.correlation_id.empty();
  wire::append_varint(4 * headers.size() + (correlated ? 2 : 0) + (info.has_key ? 1 : 0), out);
  if (correlated) wire::append_bytes(info.correlation_id, out);
  for (const Header& header : headers) {
    wire::append_bytes(header.name, out);
    out.push_back(header.value ? 1 : 0);
    if (header.value) wire::append_bytes(*header.value, out);
  }
}

RecordInfo read_info(wire::Reader& reader, std::vector<Header>& headers) {
  RecordInfo info;
  info.time = time_at(reader.signed_varint());
  info.watermark = time_at(reader.signed_varint());
  info.origin.topic = reader.bytes();
  info.origin.partition = static_cast<std::int32_t>(reader.signed_varint());
  info.origin.offset = reader.signed_varint();
  info.origin.branch = reader.bytes();
  const std::uint64_t counts = reader.varint();
  info.has_key = counts % 2 == 1;
  if ((counts & 2) != 0) info.correlation_id = reader.bytes();
  headers.clear();
  for (std::uint64_t count = counts / 4; count > 0; --count) {
    Header& header = headers.emplace_back(Header{.name = reader.bytes()});
    if (reader.byte() != 0) header.value = reader.bytes();
  }
  info.headers = Headers(headers);
  return info;
}

void pack(const Record& record, const Type& values, std::string& out) {
  out.clear();
  append_info(record.info, out);
  if (record.value != nullptr) append_stored(values, record.value, out);
}

void pack_keyed(const Record& record, const Type& keys, const Type& values, std::string& out) {
  std::string key;
  append_ordered(keys, record.key, key);
  out.clear();
  wire::append_bytes(key, out);
  append_info(record.info, out);
  if (record.value != nullptr) append_stored(values, record.value, out);
}

KeyedRecord::KeyedRecord(const ObjectType& keys, const ObjectType& values, std::string keyed)
    : bytes_(std::move(keyed)), key_(keys), rest_(values) {
  wire::Reader reader(bytes_);
  read_ordered(keys.layout(), reader.bytes(), key_.get());
  rest_.read(reader.rest());
}

void Unpacked::read(std::string_view packed) {
  wire::Reader reader(packed);
  info = read_info(reader, headers_);
  value = reader.done() ? nullptr : object_.get();
  if (value != nullptr) read_stored(layout_, reader.rest(), object_.get());
}

}  // namespace millrace::detail
