#pragma once

#include <optional>
#include <string_view>

#include <millrace/core/headers.hpp>
#include <millrace/core/origin.hpp>
#include <millrace/core/time.hpp>

namespace millrace {

/// Everything that a record carries besides its key and value. A function of the DSL gets it by taking
/// `(key, value, const RecordInfo&)`. The views are valid only during that call.
struct RecordInfo {
  /// The event time. The source sets it, and no operator changes it. It is `Time::min()` for a record without a time,
  /// which is accepted only if the stream feeds no window.
  Time time;
  /// The watermark of the record's source partition just before the record was read. This decides whether the record is
  /// late.
  Time watermark;
  Origin origin;
  Headers headers;
  /// False if the record came with a null key. The key is then value-initialized, and a sink writes it as null again.
  bool has_key = true;
  /// The correlation id of the `Event` that this record was read as or made from. It is empty if there is none.
  std::string_view correlation_id;

  /// Returns the value of the last header with this name. Returns nothing if there is no such header, or its value is
  /// null.
  [[nodiscard]] std::optional<std::string_view> header(std::string_view name) const { return headers.last(name); }
};

}  // namespace millrace
