// Numbers and strings are those of codec/binary/wire.hpp. A record's info is
//
//   signed time, signed watermark
//   origin: bytes topic, signed partition, signed offset, bytes branch
//   varint: twice the number of labels, plus 1 if the record has a key. A label is a header or the correlation id
//   each label, as one of:
//     bytes name, byte 0               a header without a value
//     bytes name, byte 1, bytes value  a header with a value
//     bytes id, byte 2                 the correlation id
//
// A packed record is its info, followed by its value (codec/binary/stored.hpp). A delete has no value. A keyed record
// is its key (codec/binary/ordered.hpp) as bytes, followed by the packed record.
#include <millrace/engine/graph/packed_record.hpp>

#include <algorithm>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/codec/binary/stored.hpp>
#include <millrace/engine/graph/stored_value.hpp>

namespace millrace::detail {
namespace {

constexpr std::uint8_t correlation_label = 2;

}  // namespace

void append_origin(const Origin& origin, std::string& out) {
  append_ordered_text(origin.topic, out);
  wire::append_sortable(origin.partition, out);
  wire::append_sortable(origin.offset, out);
  append_ordered_text(origin.branch, out);
}

// A branch is a sequence of indexes and origins. An index is never negative, so its first byte has the high bit set,
// which the first byte of a topic's name never has. A foreign key join appends a key, and nothing after that key can be
// parsed.
std::vector<OwnedOrigin> partners_in(std::string_view branch) {
  std::vector<OwnedOrigin> partners;
  try {
    for (wire::Reader reader(branch); !reader.done();) {
      if (static_cast<std::int8_t>(wire::Reader(reader).byte()) < 0) {
        std::ignore = reader.sortable();
        continue;
      }
      OwnedOrigin partner;
      read_ordered(type_of<OwnedOrigin>(), reader, &partner);
      partners.push_back(std::move(partner));
    }
  } catch (const Error&) {
    return partners;
  }
  return partners;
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
  wire::append_varint(2 * (headers.size() + (correlated ? 1 : 0)) + (info.has_key ? 1 : 0), out);
  if (correlated) {
    wire::append_bytes(info.correlation_id, out);
    out.push_back(correlation_label);
  }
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
  headers.clear();
  for (std::uint64_t count = counts / 2; count > 0; --count) {
    const std::string_view name = reader.bytes();
    const std::uint8_t kind = reader.byte();
    if (kind == correlation_label) {
      info.correlation_id = name;
    } else {
      headers.push_back({name, kind != 0 ? std::optional(reader.bytes()) : std::nullopt});
    }
  }
  info.headers = Headers(headers);
  return info;
}

RecordInfo info_of_keyed(std::string_view keyed) {
  wire::Reader reader(keyed);
  std::ignore = reader.bytes();
  std::vector<Header> headers;
  RecordInfo info = read_info(reader, headers);
  info.headers = {};
  return info;
}

void pack(const Record& record, const Type& values, std::string& out) {
  out.clear();
  append_packed(record, values, out);
}

void append_packed(const Record& record, const Type& values, std::string& out) {
  append_info(record.info, out);
  if (record.value != nullptr) append_stored(values, record.value, out);
}

void pack_keyed(const Record& record, const Type& keys, const Type& values, std::string& out) {
  std::string key;
  append_ordered(keys, record.key, key);
  out.clear();
  wire::append_bytes(key, out);
  append_packed(record, values, out);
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
  if (value == nullptr) return;
  in_transit_ ? read_in_transit(layout_, reader.rest(), object_.get())
              : read_stored(layout_, reader.rest(), object_.get());
}

std::vector<PendingRecord> queued_records(char part, const StoredValue& value) {
  std::vector<PendingRecord> records;
  const auto add = [&](std::string_view keyed) {
    const RecordInfo info = info_of_keyed(keyed);
    records.push_back({owned(info.origin), std::max(info.time, info.watermark)});
  };
  if (part == queue_part) add(value.text());
  if (part != queue_blocks_part) return records;
  const std::string block = value.text();
  for (wire::Reader reader(block); !reader.done();) {
    std::ignore = reader.bytes();
    add(reader.bytes());
  }
  return records;
}

}  // namespace millrace::detail
