#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/io/partitioner.hpp>
#include <millrace/engine/recovery/checkpoint.hpp>
#include <millrace/engine/transfer/state_line.hpp>

namespace millrace::detail {

/// Where a source partition goes on, as a savepoint's `source` line says.
struct SavedPosition {
  std::int64_t offset = 0;
  std::optional<std::string> topic_id;
};

struct SavedTask {
  /// Repartition topics have the names that they have in the importing application.
  Checkpoint checkpoint;
  std::unique_ptr<StateBackend> backend;
};

/// The tasks that a savepoint describes, rebuilt in temporary backends. savepoint_export.cpp sets out the lines.
class SavedApplication {
 public:
  explicit SavedApplication(const Environment& environment) : environment_(environment) {}

  /// Throws `BadRecord`.
  void add(std::string_view text);
  [[nodiscard]] bool is_complete() const { return ended_; }

  /// Returns the checkpoint of a topic's partition, or null if it has none.
  [[nodiscard]] const InputCheckpoint* input(const std::string& topic, std::int32_t partition) const;
  /// Returns the checkpoints of all the topic's partitions that have one.
  [[nodiscard]] std::vector<const InputCheckpoint*> inputs(const std::string& topic) const;
  /// Returns how many partitions the topic had, or 0 if it was never read.
  [[nodiscard]] std::int32_t partitions_of(const std::string& topic) const;

  /// A task's unread frames are in its backend, under this prefix, their topic as bytes, and their offset, sortable.
  static constexpr std::string_view frames_prefix{"\0unread", 7};

  std::string app_id;
  /// What the header says about the producers of the sources.
  std::optional<PartitionerSet> partitioner;
  /// The tasks of each sub-topology, by its name.
  std::map<std::string, std::vector<SavedTask>> stages;
  std::map<std::pair<std::string, std::int32_t>, SavedPosition> positions;
  std::vector<std::pair<std::string, std::string>> ledger;
  std::uint64_t entries = 0;

 private:
  void add_header(const StateLine& line);
  void add_task(const StateLine& line);
  void add_to_task(const std::string& key, const StateLine& line);
  void write_changes();
  [[nodiscard]] std::string take_value(const StateLine& line);
  [[nodiscard]] std::string renamed(const std::string& topic) const;

  const Environment& environment_;
  std::map<std::string, std::map<std::int32_t, InputCheckpoint>> inputs_;
  StateBackend* backend_ = nullptr;
  Changes changes_;
  std::string pieces_;
  std::uint64_t lines_ = 0;
  std::uint64_t tasks_ = 0;
  bool ended_ = false;
};

}  // namespace millrace::detail
