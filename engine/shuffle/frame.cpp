// A frame is the value of one message on a repartition topic. Numbers and strings are those of codec/binary/wire.hpp.
//
//   byte    format version
//   signed  the watermark of its tasks after the items below
//   signed  the event time from which their input is whole
//   bytes   its tasks (engine/io/task_set.hpp)
//   items, to the end, each of which is
//     byte 0 (a record)   its info (engine/graph/packed_record.cpp),
//     byte 1 (a partial)  signed first, signed last,
//   and then for both: bytes key (codec/binary/ordered.hpp), bytes value (codec/binary/stored.hpp; empty for a delete).
//
// That is version 3. In versions 1 and 2 a frame comes from one task, and starts with that task as a varint and its
// watermark. Version 2 then has the time from which the input is whole.
//
// Unless its repartition says otherwise, an item goes to the partition of its key's bytes.
#include <millrace/engine/shuffle/frame.hpp>

#include <algorithm>

#include <millrace/codec/binary/stored.hpp>
#include <millrace/engine/graph/packed_record.hpp>
#include <millrace/engine/io/task_set.hpp>
#include <millrace/engine/recovery/checkpoint.hpp>

namespace millrace::detail {
namespace {

constexpr char record_item = 0;
constexpr char partial_item = 1;

}  // namespace

void FrameHeader::append_to(std::string& frame) const {
  frame += static_cast<char>(frame_format);
  wire::append_signed(millis(watermark), frame);
  wire::append_signed(millis(whole_from), frame);
  std::string set;
  for (const std::int32_t task : tasks) add_to_task_set(task, set);
  wire::append_bytes(set, frame);
}

std::string_view FrameItemEncoder::encode(std::string_view key, const RecordInfo& info, const Type& type,
                                          const void* value) {
  item_.assign(1, record_item);
  append_info(info, item_);
  return finish(key, type, value);
}

std::string_view FrameItemEncoder::encode(const Partial& partial, const Type& type) {
  item_.assign(1, partial_item);
  wire::append_signed(partial.span.first, item_);
  wire::append_signed(partial.span.last, item_);
  return finish(partial.key, type, partial.accumulator);
}

std::string_view FrameItemEncoder::finish(std::string_view key, const Type& type, const void* value) {
  wire::append_bytes(key, item_);
  value_.clear();
  if (value != nullptr) append_stored(type, value, value_);
  wire::append_bytes(value_, item_);
  return item_;
}

FrameReader::FrameReader(std::string_view frame) : reader_(frame) {
  const std::uint8_t version = reader_.byte();
  const bool has_one_task = version == 1 || version == 2;
  if (has_one_task) {
    header_.tasks = {static_cast<std::int32_t>(std::min<std::uint64_t>(reader_.varint(), most_tasks))};
  } else {
    check_format(version, frame_format, "the frame");
  }
  header_.watermark = time_at(reader_.signed_varint());
  if (version > 1) header_.whole_from = time_at(reader_.signed_varint());
  if (!has_one_task) header_.tasks = tasks_in_set(reader_.bytes());
}

const FrameReader::Item* FrameReader::next() {
  if (reader_.done()) return nullptr;
  const std::uint8_t kind = reader_.byte();
  item_.is_partial = kind == partial_item;
  if (kind == partial_item) {
    item_.span.first = reader_.signed_varint();
    item_.span.last = reader_.signed_varint();
  } else if (kind == record_item) {
    item_.info = read_info(reader_, headers_);
  } else {
    throw Error("the frame is corrupt: it holds an item of no known kind");
  }
  item_.key = reader_.bytes();
  item_.value = reader_.bytes();
  return &item_;
}

}  // namespace millrace::detail
