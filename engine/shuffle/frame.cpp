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
// An item that is too large for one message is split. Its value comes first, in items of the form
//
//     byte 2 (a fragment)  varint the writing task, varint the fragment's number, bytes a piece of the value
//
// The item follows with an empty value, after: byte 3, varint the writing task, varint the number of fragments. Frames
// of other tasks may come in between.
//
// That is version 4. Version 3 has no split items. In versions 1 and 2 a frame comes from one task, and starts with
// that task as a varint and its watermark. Version 2 then has the time from which the input is whole.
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
constexpr char fragment_item = 2;
constexpr char split_item = 3;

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
  head_size_ = item_.size();
  value_.clear();
  if (value != nullptr) append_stored(type, value, value_);
  wire::append_bytes(value_, item_);
  return item_;
}

void FrameItemEncoder::split(std::int32_t task, std::size_t fragment_bytes, Callback<std::string_view> send) const {
  std::string item;
  std::size_t number = 0;
  const auto begin = [&](char kind) {
    item.assign(1, kind);
    wire::append_varint(task, item);
    wire::append_varint(number, item);
  };
  for (; number * fragment_bytes < value_.size(); ++number) {
    begin(fragment_item);
    wire::append_bytes(std::string_view(value_).substr(number * fragment_bytes, fragment_bytes), item);
    send(item);
  }
  begin(split_item);
  wire::append_bytes({}, item.append(item_, 0, head_size_));
  send(item);
}

FrameReader::FrameReader(std::string_view frame) : reader_(frame) {
  const std::uint8_t version = reader_.byte();
  check_format(version, frame_format, "the frame");
  const bool has_one_task = version <= 2;
  if (has_one_task) header_.tasks = {static_cast<std::int32_t>(std::min<std::uint64_t>(reader_.varint(), most_tasks))};
  header_.watermark = time_at(reader_.signed_varint());
  if (version > 1) header_.whole_from = time_at(reader_.signed_varint());
  if (!has_one_task) header_.tasks = tasks_in_set(reader_.bytes());
}

const FrameReader::Item* FrameReader::next() {
  if (reader_.done()) return nullptr;
  std::uint8_t kind = reader_.byte();
  item_.fragments = 0;
  if (kind == fragment_item || kind == split_item) [[unlikely]] {
    item_.writer = static_cast<std::int64_t>(reader_.varint());
    item_.fragments = static_cast<std::int64_t>(reader_.varint());
    if (kind == fragment_item) {
      item_.kind = Item::Kind::fragment;
      item_.value = reader_.bytes();
      return &item_;
    }
    kind = reader_.byte();
  }
  item_.kind = kind == partial_item ? Item::Kind::partial : Item::Kind::record;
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
