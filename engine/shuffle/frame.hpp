#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <millrace/codec/binary/wire.hpp>
#include <millrace/codec/reflect/type.hpp>
#include <millrace/core/record_info.hpp>

namespace millrace::detail {

inline constexpr std::uint8_t frame_format = 4;

/// A frame is one message on a repartition topic, and holds many items. This is what comes before the items.
struct FrameHeader {
  /// The upstream tasks to which the watermark applies, in ascending order.
  std::vector<std::int32_t> tasks;
  /// After the frame's last item, none of those tasks has a lower watermark than this.
  Time watermark;
  /// From this event time on, none of those tasks lacks a record.
  Time whole_from = time_before_all;

  void append_to(std::string& frame) const;
};

/// The first and last start of a run of windows, or the first and last time of a session's records.
struct Span {
  std::int64_t first = 0;
  std::int64_t last = 0;

  friend bool operator==(Span, Span) = default;
};

/// The aggregate of some records of one key, made before a repartition. None of the records was late.
struct Partial {
  /// The key's ordered bytes (codec/binary/ordered.hpp).
  std::string_view key;
  Span span;
  const void* accumulator = nullptr;
};

/// Encodes the items of frames. Each result is valid until the next call.
class FrameItemEncoder {
 public:
  /// A null value is a delete.
  [[nodiscard]] std::string_view encode(std::string_view key, const RecordInfo& info, const Type& type,
                                        const void* value);
  [[nodiscard]] std::string_view encode(const Partial& partial, const Type& type);

  /// Replaces the item that was encoded last with fragments of its value, followed by the item without its value. Calls
  /// `send` with each. `task` is the writing task.
  void split(std::int32_t task, std::size_t fragment_bytes, Callback<std::string_view> send) const;

 private:
  std::string_view finish(std::string_view key, const Type& type, const void* value);

  std::string item_;
  /// The bytes of `item_` before its value.
  std::size_t head_size_ = 0;
  std::string value_;
};

/// Unpacks one frame. Throws `Error` if the bytes are not a valid frame.
class FrameReader {
 public:
  struct Item {
    enum class Kind : std::uint8_t { record, partial, fragment };

    Kind kind = Kind::record;
    std::string_view key;
    /// The value in the stored format. It is empty for a delete.
    std::string_view value;
    /// Set only for a partial aggregate.
    Span span;
    /// Set only for a record.
    RecordInfo info;
    /// For a fragment, its number. For another item, the number of fragments that hold its value, which is usually 0.
    std::int64_t fragments = 0;
    /// The task that wrote those fragments.
    std::int64_t writer = 0;
  };

  explicit FrameReader(std::string_view frame);

  [[nodiscard]] const FrameHeader& header() const { return header_; }

  /// Returns null after the last item. An item is valid until the next call.
  const Item* next();

 private:
  wire::Reader reader_;
  FrameHeader header_;
  Item item_;
  std::vector<Header> headers_;
};

}  // namespace millrace::detail
