#pragma once

#include <optional>
#include <string>

#include <millrace/engine/io/changelogs.hpp>
#include <millrace/engine/recovery/checkpoint.hpp>

namespace millrace::detail {

/// Compares a task's local state with its changelog, before either is changed.
///
/// Comparing offsets is not enough. A broker that has lost records reuses their offsets for other records, and some
/// brokers give topics no ids. So the changelog must still hold the local checkpoint, or a later checkpoint of the same
/// generation. Local state that has a checkpoint is called stale only once the changelog is known to have state to
/// replace it.
class DiskCheck {
 public:
  enum class Verdict {
    /// More of the changelog must be read.
    undecided,
    /// The changelog can bring the local state up to date.
    fit,
    /// The local state is old, but nothing has been committed between its position and `offset()`, the changelog's end.
    current,
    /// The local state must be rebuilt.
    stale,
    /// The changelog has lost commits that the local state holds.
    ahead,
  };

  /// The backend must outlive the check.
  DiskCheck(StateBackend& backend, DiskPosition position, ChangelogExtent extent, bool group_has_offsets, Time now);

  /// The offset at which the next batch must begin. It may move back once, to the changelog's start.
  [[nodiscard]] std::int64_t offset() const { return offset_; }
  void take(const Batch& batch);

  [[nodiscard]] Verdict verdict() const { return verdict_; }
  /// Says why the local state is stale.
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
  /// The generation of the local checkpoint.
  std::int64_t generation_ = 0;
  /// The generation of the last checkpoint that has been read from the changelog.
  std::optional<std::int64_t> logged_generation_;
  std::int64_t offset_ = 0;
  bool from_start_ = false;
  /// Whether the changelog has been found to hold the local checkpoint, or to lack it. Both are false until that is
  /// known.
  bool has_own_checkpoint_ = false;
  bool lacks_own_checkpoint_ = false;
  /// The last record that was read is in the middle of a commit.
  bool within_commit_ = false;
  /// The only fault of the local state is its age.
  bool is_only_old_ = false;
  Verdict verdict_ = Verdict::undecided;
  std::string reason_;
};

}  // namespace millrace::detail
