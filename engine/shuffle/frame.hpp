#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <millrace/codec/binary/wire.hpp>
#include <millrace/codec/reflect/type.hpp>
#include <millrace/core/record_info.hpp>

namespace millrace::detail {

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

/// Makes the items of frames. Each lasts until the next call.
class FrameItemEncoder {
 public:
  /// A null value is a delete.
  [[nodiscard]] std::string_view encode(std::string_view key, const RecordInfo& info, const Type& type,
                                        const void* value);
  [[nodiscard]] std::string_view encode(const Partial& partial, const Type& type);

 private:
  std::string_view finish(std::string_view key, const Type& type, const void* value);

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
