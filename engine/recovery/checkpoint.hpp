#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <millrace/codec/binary/stored.hpp>
#include <millrace/core/time.hpp>
#include <millrace/engine/context/key_evidence.hpp>
#include <millrace/engine/graph/store_description.hpp>
#include <millrace/engine/io/topics.hpp>
#include <millrace/state/state_backend.hpp>

namespace millrace::detail {

/// The version of a task's checkpoint. It rises when stores gain parts that an earlier release would overlook.
inline constexpr std::uint8_t state_format = 2;

/// The key of a task's `Checkpoint`, in its backend and in its changelog.
inline constexpr std::string_view checkpoint_key{"\0checkpoint", 11};

/// These convert a time to and from its form in a checkpoint, where an empty value stands for `time_before_all`.
[[nodiscard]] inline std::optional<std::int64_t> to_stored(Time time) {
  return time == time_before_all ? std::nullopt : std::optional(millis(time));
}
[[nodiscard]] inline Time from_stored(std::optional<std::int64_t> time) {
  return time ? time_at(*time) : time_before_all;
}

/// A record that has not been read yet, and that the `skip` command has asked to pass over.
struct Skip {
  std::int64_t offset = 0;
  /// The record's index within its frame. If it is not set, everything at the offset is skipped.
  std::optional<std::int64_t> item;

  friend bool operator==(const Skip&, const Skip&) = default;
};

/// A set of upstream tasks that have the same watermark.
struct SharedWatermark {
  std::int64_t watermark = 0;
  /// The set is encoded as in io/task_set.hpp.
  std::string tasks;
};

struct InputCheckpoint {
  std::string topic;
  std::int32_t partition = 0;
  /// How many partitions the topic had.
  std::int32_t partitions = 0;
  std::int64_t offset = 0;
  /// A source has two: the watermark from its records, then the watermark from idleness. A repartition has one for each
  /// upstream task.
  std::vector<std::int64_t> watermarks;
  /// Distinguishes the topic from a later topic of the same name.
  std::string topic_id;
  /// For a repartition, the name of the sub-topology that writes it.
  std::string upstream;
  /// How many partitions the topic had at the task's first commit.
  std::int32_t first_partitions = 0;
  std::vector<Skip> skips;
  /// The input is a reference table, whose watermark says only whether it has been loaded.
  bool is_reference = false;
  /// The latest event time that has been read. It is empty before the task has run, and in checkpoints of release
  /// 0.1.0.
  std::optional<std::int64_t> latest_time;
  /// The event time from which no record is missing. It is empty if no record is missing at all.
  std::optional<std::int64_t> whole_from;
  /// Records just before `offset` were never read, and `whole_from` does not allow for them yet.
  bool follows_gap = false;
  /// The version of the program that wrote this checkpoint does not read the input.
  bool is_dormant = false;
  /// For a source, the last record that was read. It shows whether the partition has since lost records that were read.
  std::optional<RecordEpoch> last_read;
  /// A long list of `watermarks` is stored in this shorter form, because the tasks of a thread share one watermark. It
  /// is always empty in memory.
  std::vector<SharedWatermark> shared_watermarks;
};

/// A store that the task's input feeds, in this task or beyond a repartition.
struct StoreCheckpoint {
  std::string name;
  /// `StoreDescription::summary`, for messages. It has this name because it was the only signature in formats 1 to 3.
  std::string signature;
  /// The name of the sub-topology that holds the store.
  std::string home;
  /// The program has since run without the store, so the store may have missed input.
  bool dropped = false;
  /// The kind of every member that the stored values have ever had.
  StoredKinds kinds;
  /// The paths in `kinds` that the program no longer has. Each maps to the path that its values are now read into, or
  /// to an empty string if they are dropped.
  std::map<std::string, std::string> former;
  /// The text of each `Meaning` that a program has stated for the store, by the meaning's name.
  std::map<std::string, std::string> meanings;
  /// The event time from which the store has received all of this task's input for it. It is empty if the store has
  /// missed nothing.
  std::optional<std::int64_t> whole_from;
  /// `StoreDescription::signature`. For older formats, reading the checkpoint derives it from the sentence.
  StoreSignature typed_signature;
};

/// How far a task has got with a node that writes rows, or that retains the results of windows.
struct OutputCheckpoint {
  /// The node's label.
  std::string name;
  /// The node has had every final result with an earlier time.
  std::optional<std::int64_t> watermark;
  /// Results with earlier times may be missing, because their input was never read.
  std::optional<std::int64_t> whole_from;
};

/// Says how far a task has got, and so where it resumes. It is the last record that each commit writes to the
/// changelog.
struct Checkpoint {
  std::vector<InputCheckpoint> inputs;
  std::vector<StoreCheckpoint> stores;
  KeyEvidence::Facts key_evidence;
  /// A random number, chosen at the task's first commit or by a reset or an import. Where topics have no ids, it
  /// distinguishes this state from earlier state. It is zero for state that began under an earlier release.
  std::int64_t generation = 0;
  std::vector<OutputCheckpoint> outputs;

  [[nodiscard]] const InputCheckpoint* find(std::string_view topic, std::int32_t partition) const;
  void add_to(Changes& changes) const;
  [[nodiscard]] static std::optional<Checkpoint> read(StateBackend& backend);

  /// Returns nothing if this entry of a task's state is not the checkpoint.
  [[nodiscard]] static std::optional<Checkpoint> from_entry(std::string_view key, std::string_view value);
};

/// Returns a new value for `Checkpoint::generation`.
[[nodiscard]] std::int64_t new_generation();

/// Says how much of the changelog a state backend holds. It is written to the backend in the same batch as the state,
/// and never to the changelog.
struct DiskPosition {
  std::string topic_id;
  std::int64_t offset = 0;
  /// When the backend was last known to be up to date. Tombstones written after this may be removed by compaction
  /// before they are read.
  Time as_of;
  /// The changelog offset of the checkpoint that the backend holds. Earlier releases did not record it.
  std::optional<std::int64_t> checkpoint_offset;
  /// The id of a changelog topic that was found to have lost state that the backend holds.
  std::optional<std::string> ahead_of;
  /// A restore took longer than the changelog keeps tombstones, and has not been verified since.
  bool may_lack_deletes = false;

  void add_to(Changes& changes) const;
  [[nodiscard]] static std::optional<DiskPosition> read(StateBackend& backend);
};

/// Throws `Error`, naming `where`, unless the format is from 1 to `known`.
void check_format(std::uint8_t found, std::uint8_t known, std::string_view where);

}  // namespace millrace::detail
