#pragma once

#include <string>
#include <string_view>

#include <millrace/engine/shuffle/frame.hpp>
#include <millrace/engine/shuffle/frame_sender.hpp>

namespace millrace::detail {

/// Turns one task's records into the items of frames, and hands them to its thread's `FrameSender`.
class FrameWriter {
 public:
  FrameWriter(const TaskContext& context, const std::string& name);
  FrameWriter(const FrameWriter&) = delete;
  FrameWriter& operator=(const FrameWriter&) = delete;
  ~FrameWriter();

  [[nodiscard]] std::int32_t partitions() const { return partitions_; }

  /// A null value is a delete.
  void add(std::int32_t partition, std::string_view key, const RecordInfo& info, const Type& type, const void* value);
  void add(const Partial& partial, const Type& type);

  /// Promises that nothing added from now on acts before `watermark`.
  void advance(Time watermark) { output_.write({.time = watermark}); }

  /// Says from which event time nothing is missing.
  void set_whole_from(Time time) { sender_.raise_whole_from(time); }

 private:
  std::int32_t task_;
  FrameSender& sender_;
  OutputTopic& output_;
  std::int32_t partitions_;
  FrameItemEncoder items_;
};

}  // namespace millrace::detail
