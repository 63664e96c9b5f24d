#pragma once

#include <map>
#include <memory>
#include <string>

#include <millrace/engine/shuffle/frame.hpp>
#include <millrace/engine/transfer/store_mover.hpp>

namespace millrace::detail {

/// The records that wait in the repartition topics of a savepoint. They are written to the new topics, each to the task
/// that now has its key's state, and ahead of everything that the new application sends.
class UnreadRecords {
 public:
  explicit UnreadRecords(const MoveContext& context);

  /// Calls `redirect` for each record of the repartition with this name. The arguments must outlive this object.
  void redirect(const std::string& repartition, const StateLayout::Redirect& redirect, StoreMover& store);

  /// Takes the frames of one old task. Throws `Error`.
  void add_task(SavedTask& task, std::int32_t partition, std::int32_t old_tasks);

  /// Returns the event time from which the topic's frames lacked no input.
  [[nodiscard]] Time whole_from(const std::string& topic) const;

  void write_to(Topics& topics);

 private:
  struct Redirection {
    const StateLayout::Redirect* redirect;
    StateLayout::TaskFor task_for;
  };
  /// Reads and writes the items of one repartition topic.
  struct Codec;

  [[nodiscard]] const PlannedInput* input_named(std::string_view topic) const;
  void add_item(Codec& codec, const FrameReader::Item& item, std::optional<std::int32_t> same_partition);

  const MoveContext& context_;
  std::map<std::string, Redirection> redirections_;
  std::map<std::string, Time> whole_from_;
  /// Holds each item under its topic as bytes, and then its new partition and its number, sortable.
  std::unique_ptr<StateBackend> items_;
  Changes added_;
  std::int64_t count_ = 0;
};

}  // namespace millrace::detail
