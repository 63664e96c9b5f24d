#pragma once

#include <optional>
#include <string>

#include <millrace/engine/io/changelogs.hpp>
#include <millrace/engine/recovery/checkpoint.hpp>

namespace millrace::detail {

/// Finds out how a task's disk stands to its changelog, before either is changed.
///
/// Offsets alone cannot tell. A broker that has lost records gives their offsets to other records, and some brokers
/// give topics no ids. So the changelog must still hold the disk's checkpoint, or a later one of the same generation.
/// A disk with a checkpoint is called stale only once the changelog is known to have state to replace it with.
class DiskCheck {
 public:
  enum class Verdict {
    /// More of the changelog must be read.
    undecided,
    /// The changelog can bring the disk up to date.
    fit,
    /// The disk is old, but nothing has been committed between its position and `offset()`, the changelog's end.
    current,
    /// The disk must be rebuilt.
    stale,
    /// The changelog has lost commits that the disk holds.
    ahead,
  };

  /// The disk must outlive it.
  DiskCheck(StateBackend& backend, DiskPosition position, ChangelogExtent extent, bool group_has_offsets, Time now);

  /// Where the next batch must begin. It may go back once.
  [[nodiscard]] std::int64_t offset() const { return offset_; }
  void take(const Batch& batch);

  [[nodiscard]] Verdict verdict() const { return verdict_; }
  /// Why the disk is stale.
  [[nodiscard]] const std::string& reason() const { return reason_; }

 private:
  void take_from_own_checkpoint(const Batch& batch);
  void take_from_start(const Batch& batch);
  void miss_own_checkpoint();
  void read_from_start();
  void decide_from_whole_changelog();
  void rebuild(std::string reason);

  [[nodiscard]] bool is_at_end(const Batch& batch) const;
  [[nodiscard]] bool same_id() const { return position_.topic_id == extent_.topic_id; }
  [[nodiscard]] bool surely_same_topic() const { return same_id() && !extent_.topic_id.empty(); }
  [[nodiscard]] bool was_refused() const { return position_.ahead_of == extent_.topic_id; }

  StateBackend& backend_;
  DiskPosition position_;
  ChangelogExtent extent_;
  bool group_has_offsets_;
  /// Of the disk's checkpoint.
  std::int64_t generation_ = 0;
  /// Of the last checkpoint that has been read from the changelog.
  std::optional<std::int64_t> logged_generation_;
  std::int64_t offset_ = 0;
  bool from_start_ = false;
  /// What the reading has shown of the changelog, if anything.
  bool has_own_checkpoint_ = false;
  bool lacks_own_checkpoint_ = false;
  /// The last that has been read is a record whose commit goes on.
  bool within_commit_ = false;
  bool is_only_old_ = false;
  Verdict verdict_ = Verdict::undecided;
  std::string reason_;
};

}  // namespace millrace::detail
