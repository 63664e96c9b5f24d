#pragma once

#include <string>
#include <string_view>

#include <millrace/core/time.hpp>

namespace millrace::detail {

/// What a task tells the rest of its group about one of its inputs, in the metadata of that input's offset.
struct ProgressNote {
  /// The lowest watermark at which the task has something to close, fire or free. Where that is not known, any may do.
  Time due_at = time_before_all;
  /// Of a source: the latest event time that has raised its watermark.
  Time event_time = time_before_all;
  /// How far the watermark that the task sends through its repartitions trails its inputs'.
  Duration holds_back{};
  /// Of a source that others follow: the broker has confirmed that it has had no record for its `idle_timeout`.
  bool is_quiet = false;

  void append_to(std::string& metadata) const;
  /// What the metadata does not say keeps its default.
  [[nodiscard]] static ProgressNote read(std::string_view metadata);
};

}  // namespace millrace::detail
