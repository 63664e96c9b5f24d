#pragma once

#include <memory>
#include <string>

#include <millrace/engine/changelogs.hpp>
#include <millrace/engine/checkpoint.hpp>
#include <millrace/engine/clock.hpp>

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

  struct Place {
    std::string topic;
    std::int32_t partition = 0;
    ChangelogExtent extent;
  };

  /// Finds out what the disk lacks. A disk that cannot be brought up to date is cleared, with a log line.
  Changelog(Changelogs& changelogs, const Clock& clock, Place place, Disk& disk, Reading reading);

  /// Applies one batch of what the disk lacks. Returns whether there was one.
  bool restore();
  [[nodiscard]] bool restored() const { return position_.offset >= place_.extent.end; }
  /// Of this restore.
  [[nodiscard]] std::int64_t offsets_read() const { return position_.offset - began_at_; }
  [[nodiscard]] std::int64_t offsets_left() const { return place_.extent.end - position_.offset; }

  /// Whether what it has read ends within a commit. If it is restored, another worker has been writing meanwhile.
  [[nodiscard]] bool torn() const { return torn_; }

  /// Writes the same changes to disk that `append_to_changelog` wrote, once their transaction has committed. `as_of` is
  /// from before the commit, as the process may have been frozen for any time since.
  void apply(Changes& changes, std::int64_t written_through, Time as_of);

 private:
  void rebuild_if_unfit();
  [[nodiscard]] std::string fault() const;
  void load(const Batch& batch);
  void report();
  void flush_in_time();
  void flush();

  Changelogs& changelogs_;
  const Clock& clock_;
  Place place_;
  Disk& disk_;
  Reading reading_;
  DiskPosition position_;
  std::unique_ptr<Reader> reader_;
  std::int64_t restored_records_ = 0;
  std::int64_t began_at_ = 0;
  std::int64_t flushed_at_ = 0;
  bool torn_ = false;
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
