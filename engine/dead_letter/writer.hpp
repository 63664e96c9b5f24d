#pragma once

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/dead_letter/dead_letter.hpp>

// Writes letters, as part of the task's transaction.
namespace millrace::detail {

/// Why and where a record has failed.
struct Failure {
  std::string error;
  /// The node at which it can go on: a source, the reading end of a repartition, or an operator with a queue.
  std::size_t node = 0;
  int input = 0;
  std::int32_t attempts = 1;
  /// With it, the letter is not dead: it tells that the record is tried again after so long.
  std::optional<Duration> retry_after;
};

/// For a record as its source has read it.
void write_dead_letter(const TaskContext& context, const Failure& failure, const Origin& origin, const RawRecord& raw,
                       std::string_view correlation_id);

/// For one further on.
void write_dead_letter(const TaskContext& context, const Failure& failure, const Record& record, const Type& keys,
                       const Type& values);

/// For a resent letter that cannot go on: it waits again, as it was. `node` is any of the task's.
void rewrite_dead_letter(const TaskContext& context, std::size_t node, DeadLetter dead_letter, std::string_view why);

}  // namespace millrace::detail
