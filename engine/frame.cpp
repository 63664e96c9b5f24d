// A frame is the value of one message on a repartition topic. Numbers and strings are those of codec/wire.hpp.
//
//   byte    format version
//   signed  the watermark of its tasks after the items below
//   signed  the event time from which their input is whole
//   bytes   its tasks: bit N % 8 of byte N / 8 is set for task N
//   items, to the end, each of which is
//     byte 0 (a record)   its info (engine/packed_record.cpp),
//     byte 1 (a partial)  signed first, signed last,
//   and then for both: bytes key (codec/ordered.hpp), bytes value (codec/stored.hpp; empty for a delete).
//
// That is version 3. In versions 1 and 2 a frame speaks for one task, and starts with that task as a varint and its
// watermark. Version 2 then has the time from which the input is whole.
//
// Unless its repartition says otherwise, an item goes to the partition of its key's bytes.
#include <millrace/engine/frame.hpp>

#include <algorithm>

#include <millrace/codec/stored.hpp>
#include <millrace/engine/checkpoint.hpp>
#include <millrace/engine/frame_sender.hpp>
#include <millrace/engine/packed_record.hpp>
#include <millrace/engine/partitioner.hpp>

namespace millrace::detail {
namespace {

constexpr char record_item = 0;
constexpr char partial_item = 1;
constexpr std::size_t most_tasks = 1 << 20;

}  // namespace

void FrameHeader::append_to(std::string& frame) const {
  frame += static_cast<char>(frame_format);
  wire::append_signed(millis(watermark), frame);
  wire::append_signed(millis(whole_from), frame);
  std::string bits(tasks.empty() ? 0 : tasks.back() / 8 + 1, '\0');
  for (const std::int32_t task : tasks) bits[task / 8] = static_cast<char>(bits[task / 8] | 1 << task % 8);
  wire::append_bytes(bits, frame);
}

FrameWriter::FrameWriter(const TaskContext& context, const std::string& name)
    : task_(context.partition),
      sender_(context.senders->of(name)),
      output_(context.guarded(sender_.add_task(task_))),
      partitions_(output_.traits().partitions) {}

FrameWriter::~FrameWriter() { sender_.remove_task(task_); }

void FrameWriter::set_whole_from(Time time) { sender_.raise_whole_from(time); }

void FrameWriter::add(std::int32_t partition, std::string_view key, const RecordInfo& info, const Type& type,
                      const void* value) {
  item_.assign(1, record_item);
  append_info(info, item_);
  finish_item(partition, key, type, value);
}

void FrameWriter::add(const Partial& partial, const Type& type) {
  item_.assign(1, partial_item);
  wire::append_signed(partial.span.first, item_);
  wire::append_signed(partial.span.last, item_);
  finish_item(partition_for(partial.key, partitions_), partial.key, type, partial.accumulator);
}

void FrameWriter::finish_item(std::int32_t partition, std::string_view key, const Type& type, const void* value) {
  wire::append_bytes(key, item_);
  value_.clear();
  if (value != nullptr) append_stored(type, value, value_);
  wire::append_bytes(value_, item_);
  output_.write({.value = item_, .partition = partition});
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
  if (has_one_task) return;
  const std::string_view bits = reader_.bytes();
  if (bits.size() > most_tasks / 8) throw Error("the frame is corrupt: it speaks for more tasks than there can be");
  for (std::int32_t task = 0; task < 8 * std::ssize(bits); ++task) {
    if ((bits[task / 8] >> task % 8 & 1) != 0) header_.tasks.push_back(task);
  }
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
