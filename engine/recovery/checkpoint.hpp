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

/// The version of all that a task stores: its keys and values, its checkpoint and its changelog's records.
inline constexpr std::uint8_t state_format = 1;

/// Of a task's `Checkpoint`, on its disk and in its changelog.
inline constexpr std::string_view checkpoint_key{"\0checkpoint", 11};

/// A time as a checkpoint holds it, where nothing stands for the time before all.
[[nodiscard]] inline std::optional<std::int64_t> to_stored(Time time) {
  return time == time_before_all ? std::nullopt : std::optional(millis(time));
}
[[nodiscard]] inline Time from_stored(std::optional<std::int64_t> time) {
  return time ? time_at(*time) : time_before_all;
}

/// A record still to come that an operator has asked to pass over.
struct Skip {
  std::int64_t offset = 0;
  /// Its number within a frame. Without one, all at the offset.
  std::optional<std::int64_t> item;

  friend bool operator==(const Skip&, const Skip&) = default;
};

/// The upstream tasks that have one watermark.
struct SharedWatermark {
  std::int64_t watermark = 0;
  /// As in task_set.hpp.
  std::string tasks;
};

struct InputCheckpoint {
  std::string topic;
  std::int32_t partition = 0;
  /// How many partitions the topic had.
  std::int32_t partitions = 0;
  std::int64_t offset = 0;
  /// Of a source: the one from its records, then the one from idleness. Of a repartition: each upstream task's.
  std::vector<std::int64_t> watermarks;
  /// Tells the topic from a later one of the same name.
  std::string topic_id;
  /// Of a repartition: the sub-topology that writes it.
  std::string upstream;
  /// How many partitions the topic had at the task's first commit.
  std::int32_t first_partitions = 0;
  std::vector<Skip> skips;
  /// Of a reference table, whose watermark only says whether it has been loaded.
  bool is_reference = false;
  /// The latest event time that has been read. Nothing before a task has run, and in checkpoints of release 0.1.0.
  std::optional<std::int64_t> latest_time;
  /// The event time from which no record is missing. Nothing if none is missing at all.
  std::optional<std::int64_t> whole_from;
  /// Records just before `offset` were never read, and `whole_from` does not allow for them yet.
  bool follows_gap = false;
  /// The version of the program that wrote this checkpoint does not read the input.
  bool is_dormant = false;
  /// Of a source. It tells whether the partition has since lost records that were read.
  std::optional<RecordEpoch> last_read;
  /// The stored form of many `watermarks`, since the tasks of a thread share one. It is empty in memory.
  std::vector<SharedWatermark> shared_watermarks;
};

/// A store that the task's input feeds, in this task or beyond a repartition.
struct StoreCheckpoint {
  std::string name;
  /// `StoreDescription::summary`, for messages. In formats 1 to 3 it is the only signature, hence its name.
  std::string signature;
  /// The sub-topology that holds it.
  std::string home;
  /// The program has since run without it, so its state may have missed input.
  bool dropped = false;
  /// Of every member that its accumulator has ever had.
  StoredKinds kinds;
  /// The paths in `kinds` that the program no longer has. Each has the path that its values are now read into, or an
  /// empty one if they are dropped.
  std::map<std::string, std::string> former;
  /// What programs have stated of its contents, by name.
  std::map<std::string, std::string> meanings;
  /// The event time from which the store has had all that this task has for it. Nothing if it has had everything.
  std::optional<std::int64_t> whole_from;
  /// `StoreDescription::signature`. For older formats, reading the checkpoint derives it from the sentence.
  StoreSignature typed_signature;
};

/// Where a task stands. It is the last record of each commit to the changelog, and decides where the task resumes.
struct Checkpoint {
  std::vector<InputCheckpoint> inputs;
  std::vector<StoreCheckpoint> stores;
  KeyEvidence::Facts key_evidence;
  /// A random number from the task's first commit, or from a reset or an import. It tells this state from an earlier
  /// one where topics have no ids. It is zero for state that began under an earlier release.
  std::int64_t generation = 0;

  [[nodiscard]] const InputCheckpoint* find(std::string_view topic, std::int32_t partition) const;
  void add_to(Changes& changes) const;
  [[nodiscard]] static std::optional<Checkpoint> read(StateBackend& backend);

  /// Nothing if this entry of a task's state is not its checkpoint.
  [[nodiscard]] static std::optional<Checkpoint> from_entry(std::string_view key, std::string_view value);
};

/// For `Checkpoint::generation`.
[[nodiscard]] std::int64_t new_generation();

/// How much of its changelog a disk holds. It is written in the same batch as the state, and never logged.
struct DiskPosition {
  std::string topic_id;
  std::int64_t offset = 0;
  /// When the disk was last known to lack nothing that compaction could since have removed.
  Time as_of;
  /// Where the changelog has the checkpoint that is on the disk. Earlier releases did not note it.
  std::optional<std::int64_t> checkpoint_offset;
  /// The id of a changelog topic that was found to have lost what the disk holds.
  std::optional<std::string> ahead_of;
  /// A restore has outlasted the changelog's tombstones, and has not been verified since.
  bool may_lack_deletes = false;

  void add_to(Changes& changes) const;
  [[nodiscard]] static std::optional<DiskPosition> read(StateBackend& backend);
};

/// Throws `Error`, naming `where`, unless this program knows the format.
void check_format(std::uint8_t found, std::uint8_t known, std::string_view where);

}  // namespace millrace::detail
