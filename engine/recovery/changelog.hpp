#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <millrace/engine/io/changelogs.hpp>
#include <millrace/engine/io/clock.hpp>
#include <millrace/engine/recovery/changelog_record.hpp>
#include <millrace/engine/recovery/disk_check.hpp>

namespace millrace::detail {

/// One task's partition of a changelog topic, and the state backend that holds a local copy of it.
///
/// The backend holds only committed data, and records how much of the changelog it has. Reading the changelog from that
/// offset therefore recovers from a crash, an abort, a move to another worker or a lost disk. A standby stays up to
/// date in the same way.
class Changelog {
 public:
  enum class Reading {
    /// Reads up to the end of the extent. After that, this worker writes the changelog.
    to_end,
    /// Keeps reading, while another worker writes the changelog.
    following,
  };

  struct Location {
    std::string topic;
    std::int32_t partition = 0;
    ChangelogExtent extent;
    /// Whether the consumer group has an offset for any input of the task.
    bool group_has_offsets = false;
  };

  /// Finds out what the backend lacks. If the backend cannot be brought up to date, it is cleared, and that is logged.
  /// If it holds commits that the changelog has lost, it is kept and `Error` is thrown. Either can also happen later,
  /// in `restore`.
  Changelog(Changelogs& changelogs, const Clock& clock, Location location, StateBackend& backend, Reading reading);

  /// Reads one batch of the changelog, and applies what the backend lacks. Returns whether it made progress.
  bool restore();
  [[nodiscard]] bool restored() const { return !check_ && !recount_ && position_.offset >= location_.extent.end; }
  /// The changelog offset up to which the backend holds everything.
  [[nodiscard]] std::int64_t position() const { return position_.offset; }
  /// These say how far the current restore has got.
  [[nodiscard]] std::int64_t offsets_read() const { return position_.offset - began_at_; }
  [[nodiscard]] std::int64_t offsets_left() const {
    return std::max<std::int64_t>(0, location_.extent.end - position_.offset);
  }

  /// Whether the last record that was read is in the middle of a commit. If that is so after a complete restore,
  /// another worker has been writing meanwhile.
  [[nodiscard]] bool ends_within_commit() const { return ends_within_commit_; }

  /// Call it once the restore is complete, to go on as with `Reading::following`. `listener` is told of each change to
  /// the backend. If the backend has to be cleared, `restored` becomes false again.
  void follow(std::function<void(const Changes&)> listener);
  /// Whether the last read has left many records unread, or there has been no read since `follow`.
  [[nodiscard]] bool is_behind() const { return is_behind_; }
  [[nodiscard]] bool may_lack_deletes() const { return position_.may_lack_deletes; }

  /// Writes the changes into the open transaction, and adds to them what only the backend needs. If that transaction
  /// is lost, this object must be replaced.
  void append(Changes& changes, OutputTopic& topic);

  /// Writes to the backend the changes that `append` wrote. Call it once their transaction has committed.
  /// Take `as_of` before the commit, because the process may have been frozen for any length of time since.
  void apply(Changes& changes, std::int64_t written_through, Time as_of);

  /// Call it if the changelog has lost records and now ends at `end`. It marks the backend, so that later starts refuse
  /// to run too, and throws an `Error` that says how to go on.
  [[noreturn]] void refuse_truncated(std::int64_t end);

 private:
  /// The progress of a second pass over the records that a slow restore has read.
  struct Recount {
    std::int64_t offset = 0;
    std::int64_t records = 0;
  };

  bool read_on();
  void confirm_end();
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
  ChangelogDecoder decoder_;
  /// Made at the first commit, when the backend is up to date.
  std::optional<ChangelogWriter> writer_;
  std::int64_t restored_records_ = 0;
  std::int64_t began_at_ = 0;
  std::int64_t flushed_at_ = 0;
  bool ends_within_commit_ = false;
  bool is_behind_ = true;
  std::function<void(const Changes&)> listener_;
  Time last_report_;
  Time last_flush_;
};

}  // namespace millrace::detail
