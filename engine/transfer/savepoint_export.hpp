#pragma once

#include <functional>
#include <string>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/recovery/checkpoint.hpp>
#include <millrace/engine/transfer/state_line.hpp>

namespace millrace::detail {

/// Writes a stopped application's state as a savepoint, which is a state file of version 2. It holds each task's
/// entries and unread frames as they are stored, so it needs to know no operator. Nothing is written to Kafka.
class SavepointExport {
 public:
  /// The arguments are as for `StateExport`.
  SavepointExport(const Environment& environment, std::function<void(const std::string&)> write,
                  std::function<void()> wait);

  /// Call this for every task that the application has had. `backend` holds the task's committed state. Throws `Error`.
  void add_task(const Subtopology& subtopology, std::int32_t partition, StateBackend& backend);

  /// Adds the effects' ledger. Call it if that topic exists.
  void add_ledger();

  /// Writes the last line, without which an import refuses the file. Returns the number of entries exported.
  std::uint64_t finish();

 private:
  void write(const StateLineWriter& line);
  void write_with_value(StateLineWriter line, std::string_view value);

  const Environment& environment_;
  std::function<void(const std::string&)> write_;
  std::function<void()> wait_;
  std::uint64_t lines_ = 0;
  std::uint64_t entries_ = 0;
};

}  // namespace millrace::detail
