#pragma once

#include <string>
#include <string_view>

#include <millrace/engine/io/partitioner.hpp>
#include <millrace/engine/shuffle/frame.hpp>
#include <millrace/engine/shuffle/frame_sender.hpp>

namespace millrace::detail {

/// Turns one task's records into the items of frames, and hands them to its thread's `FrameSender`.
class FrameWriter {
 public:
  FrameWriter(const TaskContext& context, const std::string& name)
      : task_(context.partition),
        sender_(context.senders->of(name)),
        output_(context.buffered(sender_.add_task(task_))),
        partitions_(output_.traits().partitions),
        largest_item_(sender_.largest_item()) {}
  FrameWriter(const FrameWriter&) = delete;
  FrameWriter& operator=(const FrameWriter&) = delete;
  ~FrameWriter() { sender_.remove_task(task_); }

  [[nodiscard]] std::int32_t partitions() const { return partitions_; }

  /// A null value is a delete.
  void add(std::int32_t partition, std::string_view key, const RecordInfo& info, const Type& type, const void* value) {
    write(partition, items_.encode(key, info, type, value));
  }
  void add(const Partial& partial, const Type& type) {
    write(partition_for(partial.key, partitions_), items_.encode(partial, type));
  }

  /// Promises that no record added from now on has an effective time before `watermark`.
  void advance(Time watermark) { output_.write({.time = watermark}); }

  /// Says from which event time the task lacks no record.
  void set_whole_from(Time time) { sender_.raise_whole_from(time); }

 private:
  void write(std::int32_t partition, std::string_view item) {
    const auto send = [&](std::string_view bytes) { output_.write({.value = bytes, .partition = partition}); };
    item.size() <= largest_item_ ? send(item) : items_.split(task_, largest_item_, send);
  }

  std::int32_t task_;
  FrameSender& sender_;
  OutputTopic& output_;
  std::int32_t partitions_;
  std::size_t largest_item_;
  FrameItemEncoder items_;
};

}  // namespace millrace::detail
