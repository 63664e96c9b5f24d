#pragma once

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/dead_letter/dead_letter.hpp>

// Writes dead letters, as part of the task's transaction.
namespace millrace::detail {

/// Why and where a record has failed.
struct Failure {
  std::string error;
  /// The node at which the record can re-enter: a source, the reading end of a repartition, or an operator with a
  /// queue.
  std::size_t node = 0;
  int input = 0;
  std::int32_t attempts = 1;
  /// If it is set, the record will be tried again after this delay. The entry then goes to a retry topic, and only
  /// reports the failure.
  std::optional<Duration> retry_after;
};

/// Writes the dead letter of a record that failed at its source.
void write_dead_letter(const TaskContext& context, const Failure& failure, const Origin& origin, const RawRecord& raw,
                       std::string_view correlation_id);

/// Writes the dead letter of a record that failed beyond its source.
void write_dead_letter(const TaskContext& context, const Failure& failure, const Record& record, const Type& keys,
                       const Type& values);

/// Writes a resent dead letter that cannot be processed back to the dead-letter topic, with a new error. `node` may be
/// any node of the task.
void rewrite_dead_letter(const TaskContext& context, std::size_t node, DeadLetter dead_letter, std::string_view why);

}  // namespace millrace::detail
