#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>

#include <millrace/engine/io/changelogs.hpp>
#include <millrace/engine/io/clock.hpp>
#include <millrace/engine/recovery/checkpoint.hpp>
#include <millrace/engine/recovery/disk_check.hpp>

namespace millrace::detail {

/// One task's partition of a changelog topic, and the disk that mirrors it.
///
/// The disk holds committed data only and knows how far it has got, so one path recovers from a crash, an abort, a
/// move or a lost disk, and keeps a standby warm: read the changelog from there.
class Changelog {
 public:
  enum class Reading {
    /// Up to the extent's end, after which the task's owner writes.
    to_end,
    /// On and on, behind another worker that writes.
    following,
  };

  struct Location {
    std::string topic;
    std::int32_t partition = 0;
    ChangelogExtent extent;
    /// Whether the consumer group has an offset for any input of the task.
    bool group_has_offsets = false;
  };

  /// Finds out what the disk lacks. A disk that cannot be brought up to date is cleared, with a log line. A disk
  /// that holds commits which the changelog has lost is kept, and `Error` is thrown. Either may happen in `restore`.
  Changelog(Changelogs& changelogs, const Clock& clock, Location location, StateBackend& backend, Reading reading);

  /// Applies one batch of what the disk lacks. Returns whether there was one.
  bool restore();
  [[nodiscard]] bool restored() const { return !check_ && !recount_ && position_.offset >= location_.extent.end; }
  /// The offset of the changelog up to which the disk holds everything.
  [[nodiscard]] std::int64_t position() const { return position_.offset; }
  /// Of this restore.
  [[nodiscard]] std::int64_t offsets_read() const { return position_.offset - began_at_; }
  [[nodiscard]] std::int64_t offsets_left() const {
    return std::max<std::int64_t>(0, location_.extent.end - position_.offset);
  }

  /// Whether what it has read ends within a commit. If it is restored, another worker has been writing meanwhile.
  [[nodiscard]] bool ends_within_commit() const { return ends_within_commit_; }

  /// Writes the same changes to disk that `append_to_changelog` wrote, once their transaction has committed. `as_of` is
  /// from before the commit, as the process may have been frozen for any time since.
  void apply(Changes& changes, std::int64_t written_through, Time as_of);

  /// For a changelog that has lost records and now ends at `end`. Marks the disk, so that later starts refuse too, and
  /// throws `Error` with the way forward.
  [[noreturn]] void refuse_truncated(std::int64_t end);

 private:
  /// A second reading of what a slow restore has read.
  struct Recount {
    std::int64_t offset = 0;
    std::int64_t records = 0;
  };

  bool read_on();
  bool check_disk();
  void follow_verdict();
  void rebuild(std::string_view why);
  bool take(const Batch& batch);
  bool recount();
  void save_position();
  void load(const Batch& batch);
  void report();
  void flush_in_time();
  void flush();

  Changelogs& changelogs_;
  const Clock& clock_;
  Location location_;
  StateBackend& backend_;
  Reading reading_;
  DiskPosition position_;
  std::optional<DiskCheck> check_;
  std::optional<Recount> recount_;
  std::unique_ptr<Reader> reader_;
  std::int64_t restored_records_ = 0;
  std::int64_t began_at_ = 0;
  std::int64_t flushed_at_ = 0;
  bool ends_within_commit_ = false;
  Time last_report_;
  Time last_flush_;
};

/// Writes a task's changes into the open transaction.
void append_to_changelog(const Changes& changes, OutputTopic& changelog, std::int32_t partition);

/// False for a record that this release cannot have written to a changelog.
[[nodiscard]] bool is_changelog_record(const RawRecord& record);

/// The checkpoint that such a record holds, if any.
[[nodiscard]] std::optional<Checkpoint> checkpoint_in(const RawRecord& record);

}  // namespace millrace::detail
