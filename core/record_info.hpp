#pragma once

#include <optional>
#include <string_view>

#include <millrace/core/headers.hpp>
#include <millrace/core/origin.hpp>
#include <millrace/core/time.hpp>

namespace millrace {

/// All that a record carries beside its key and value. Its views last only as long as the call that was given it.
struct RecordInfo {
  /// Event time. It is set at the source, and no operator changes it. `Time::min()` for a record that has none, which
  /// only a stream that feeds no window lets in.
  Time time;
  /// The watermark of the record's source partition just before it was read. Lateness is judged against this.
  Time watermark;
  Origin origin;
  Headers headers;
  /// False when the record came with a null key. Its key is then value-initialized, and is written as null again.
  bool has_key = true;
  /// That of the `Event` which it was read as or made from. Empty if there is none.
  std::string_view correlation_id;

  /// The value of the last header of this name.
  [[nodiscard]] std::optional<std::string_view> header(std::string_view name) const { return headers.last(name); }
};

}  // namespace millrace
