#pragma once

#include <string>

#include <millrace/engine/context/rethrow.hpp>
#include <millrace/engine/source/input.hpp>

namespace millrace::detail {

/// A bad record has stopped its source. Everything before the record has been processed, and can be committed.
class SourceHalted : public RecordFailed {
 public:
  using RecordFailed::RecordFailed;
};

/// Applies `--on-bad-record` to the records of one source partition.
class BadRecordHandler {
 public:
  /// Both arguments must outlive it.
  BadRecordHandler(const TaskContext& context, const Input& input) : context_(context), input_(input) {}

  /// Counts a record that cannot be decoded, and then skips it, makes it a dead letter, or throws `SourceHalted`.
  void handle(const RawRecord& raw, const BadRecord& bad) const;

  /// Makes a record a dead letter.
  void set_aside(const RawRecord& raw, const std::string& error) const;

  /// For messages: where the record is, with its correlation id if it has one.
  [[nodiscard]] std::string name_of(const RawRecord& raw) const;
  [[nodiscard]] RecordPlace place_of(const RawRecord& raw) const {
    return {input_.planned().topic, input_.partition(), raw.offset};
  }

  /// How often the current record has been tried, this time included. It is above 1 for a resent dead letter.
  std::int32_t attempts = 1;

 private:
  const TaskContext& context_;
  const Input& input_;
};

}  // namespace millrace::detail
