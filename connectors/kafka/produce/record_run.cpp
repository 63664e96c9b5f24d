// Within a block, a record is a `RecordHead`, its key, its value, and each header's name and value. Each of those
// fields is a 32-bit size, which is -1 for null, and then the bytes.
#include <millrace/connectors/kafka/produce/record_run.hpp>

#include <algorithm>
#include <cstring>

namespace millrace::detail::kafka {
namespace {

// Kafka's limits for the varints around a record and around a header. This file's own sizes take no more.
constexpr std::size_t most_record_overhead = 36;
constexpr std::size_t most_header_overhead = 10;
// Blocks grow with their run up to this size, so that a partition with few records takes little memory.
constexpr std::size_t largest_usual_block = std::size_t{64} << 10;

struct RecordHead {
  /// It is `time_before_all` for a record without a time.
  Time time;
  /// It is -1 if the key decides.
  std::int32_t partition;
  std::uint32_t headers;
};

using Field = std::optional<std::string_view>;

template <class T>
void put_plain(const T& value, char*& at) {
  std::memcpy(at, &value, sizeof value);
  at += sizeof value;
}

template <class T>
T take_plain(const char*& at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  at += sizeof value;
  return value;
}

void put_field(const Field& field, char*& at) {
  put_plain(field ? static_cast<std::int32_t>(field->size()) : -1, at);
  if (field) at += field->copy(at, field->size());
}

void take_field(const char*& at, Field& field) {
  const auto size = take_plain<std::int32_t>(at);
  if (size < 0) return field.reset();
  at += field.emplace(at, size).size();
}

}  // namespace

std::size_t RecordRun::size_in_batch(const OutRecord& record) {
  std::size_t size = most_record_overhead + record.key.value_or("").size() + record.value.value_or("").size();
  for (const Header& header : record.headers)
    size += most_header_overhead + header.name.size() + header.value.value_or("").size();
  return size;
}

void RecordRun::add(const OutRecord& record, BufferPool& buffers) {
  const std::size_t size = size_in_batch(record);
  if (blocks_.empty() || blocks_.back().buffer.size() - blocks_.back().used < size)
    blocks_.push_back({buffers.take(std::max(size, std::min(bytes_, largest_usual_block)))});
  Block& block = blocks_.back();
  char* at = block.buffer.bytes().data() + block.used;
  put_plain(RecordHead{record.time.value_or(time_before_all), record.partition.value_or(-1),
                       static_cast<std::uint32_t>(record.headers.size())},
            at);
  put_field(record.key, at);
  put_field(record.value, at);
  for (const Header& header : record.headers) {
    put_field(header.name, at);
    put_field(header.value, at);
  }
  block.used = at - block.buffer.bytes().data();
  ++records_;
  bytes_ += size;
}

void RecordRun::for_each(const std::function<void(const OutRecord&)>& visit) const {
  OutRecord record;
  std::vector<Header> headers;
  for (const Block& block : blocks_) {
    for (const char* at = block.buffer.bytes().data(); at != block.buffer.bytes().data() + block.used;) {
      const auto head = take_plain<RecordHead>(at);
      head.time == time_before_all ? record.time.reset() : void(record.time = head.time);
      head.partition < 0 ? record.partition.reset() : void(record.partition = head.partition);
      take_field(at, record.key);
      take_field(at, record.value);
      headers.resize(head.headers);
      for (Header& header : headers) {
        Field name;
        take_field(at, name);
        header.name = *name;
        take_field(at, header.value);
      }
      record.headers = headers;
      visit(record);
    }
  }
}

}  // namespace millrace::detail::kafka
