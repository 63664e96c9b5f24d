#pragma once

#include <string>
#include <string_view>

#include <millrace/core/time.hpp>

namespace millrace::detail {

/// What a task tells the rest of its group about one of its inputs. It is committed in the metadata of that input's
/// offset.
struct ProgressNote {
  /// The lowest watermark at which the task has something to close, fire or free. The default stands for an unknown
  /// time, so that any watermark counts as due.
  Time due_at = time_before_all;
  /// For a source, the latest event time that has raised its watermark.
  Time event_time = time_before_all;
  /// How far the watermark that the task sends through its repartitions lags behind the watermarks of its inputs.
  Duration holds_back{};
  /// The broker has confirmed that the partition has had no record for its `idle_timeout`. It is set only for a source
  /// that others follow.
  bool is_quiet = false;

  void append_to(std::string& metadata) const;
  /// Members that are missing from the metadata keep their defaults.
  [[nodiscard]] static ProgressNote read(std::string_view metadata);
};

}  // namespace millrace::detail
