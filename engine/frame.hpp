#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <millrace/codec/type.hpp>
#include <millrace/codec/wire.hpp>
#include <millrace/core/record_info.hpp>
#include <millrace/engine/context.hpp>

namespace millrace::detail {

class FrameSender;

inline constexpr std::uint8_t frame_format = 3;

/// What a frame says before its items.
struct FrameHeader {
  /// The tasks that it speaks for, in order.
  std::vector<std::int32_t> tasks;
  /// After the frame's last item, none of them has a lower watermark.
  Time watermark;
  /// From this event time on, none of them lacks a record.
  Time whole_from = time_before_all;

  void append_to(std::string& frame) const;
};

/// The first and last of something: the starts of a run of windows, or the times of a session's records.
struct Span {
  std::int64_t first = 0;
  std::int64_t last = 0;
};

/// Records of one key that were aggregated before a repartition. None of them was late.
struct Partial {
  /// As `append_key` writes it.
  std::string_view key;
  Span span;
  const void* accumulator = nullptr;
};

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
  void set_whole_from(Time time);

 private:
  void finish_item(std::int32_t partition, std::string_view key, const Type& type, const void* value);

  std::int32_t task_;
  FrameSender& sender_;
  OutputTopic& output_;
  std::int32_t partitions_;
  std::string item_;
  std::string value_;
};

/// Unpacks one frame. Throws `Error` if it is not one.
class FrameReader {
 public:
  struct Item {
    bool is_partial = false;
    std::string_view key;
    /// In the stored format. Empty for a delete.
    std::string_view value;
    /// Of a partial aggregate.
    Span span;
    /// Of a record.
    RecordInfo info;
  };

  explicit FrameReader(std::string_view frame);

  [[nodiscard]] const FrameHeader& header() const { return header_; }

  /// Null after the last. An item lasts until the next call.
  const Item* next();

 private:
  wire::Reader reader_;
  FrameHeader header_;
  Item item_;
  std::vector<Header> headers_;
};

}  // namespace millrace::detail
