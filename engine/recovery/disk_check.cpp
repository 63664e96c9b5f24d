#include <millrace/engine/recovery/disk_check.hpp>

#include <fmt/format.h>

#include <millrace/engine/recovery/changelog_record.hpp>

namespace millrace::detail {
namespace {

constexpr const char* topic_is_new = "the changelog topic was created anew";

}  // namespace

DiskCheck::DiskCheck(StateBackend& backend, DiskPosition position, ChangelogExtent extent, bool group_has_offsets,
                     Time now)
    : backend_(backend),
      position_(std::move(position)),
      extent_(std::move(extent)),
      group_has_offsets_(group_has_offsets) {
  if (!same_id()) {
    reason_ = topic_is_new;
  } else if (position_.offset < extent_.begin || position_.offset > extent_.end) {
    reason_ = fmt::format("its offset, {}, is outside the changelog's {} to {}", position_.offset, extent_.begin,
                          extent_.end);
  } else if (position_.may_lack_deletes) {
    reason_ = "its last restore took longer than the changelog's delete.retention.ms";
  } else if (now - position_.as_of > extent_.tombstone_life / 2) {  // The other half is left for the restore.
    reason_ = "it is older than half the changelog's delete.retention.ms, so deletes could be compacted away unread";
    is_only_old_ = true;
  }

  const std::optional<Checkpoint> own = Checkpoint::read(backend);
  if (!own) {
    if (reason_.empty() && !surely_same_topic())
      reason_ = "it holds the start of a restore, and the broker does not say of which topic";
    const bool is_empty = same_id() && position_.offset == extent_.begin;
    verdict_ = is_empty || reason_.empty() ? Verdict::fit : Verdict::stale;
    return;
  }
  generation_ = own->generation;
  const bool is_past_end = same_id() && position_.offset > extent_.end;
  if (same_id() && position_.checkpoint_offset && !is_past_end) {
    offset_ = std::max(*position_.checkpoint_offset, extent_.begin);
  } else if (is_past_end || was_refused()) {
    miss_own_checkpoint();
  } else if (surely_same_topic() && reason_.empty()) {
    verdict_ = Verdict::fit;  // An earlier release wrote this state, without its checkpoint's offset.
  } else {
    read_from_start();
  }
}

void DiskCheck::take(const Batch& batch) {
  if (!batch.records.empty()) {
    const RawRecord& last = batch.records.back();
    within_commit_ = last.offset + 1 == batch.position && last.key != checkpoint_key;
  } else if (batch.position != offset_) {
    within_commit_ = false;
  }
  offset_ = batch.position;
  from_start_ ? take_from_start(batch) : take_from_own_checkpoint(batch);
}

// Reaching the end offset that was fetched earlier is not enough. Compaction may have removed the earlier checkpoints
// in favour of a checkpoint beyond that offset.
bool DiskCheck::is_at_end(const Batch& batch) const {
  return batch.position >= extent_.end && !within_commit_ && batch.state != Batch::State::behind;
}

void DiskCheck::take_from_own_checkpoint(const Batch& batch) {
  for (const RawRecord& record : batch.records) {
    if (has_own_checkpoint_) return rebuild(reason_);
    const bool is_own = record.offset == position_.checkpoint_offset;
    const std::optional<Checkpoint> logged = checkpoint_in(record);
    if (!logged && !is_own) continue;
    if (!logged || (is_own ? backend_.get(*record.key) != record.value->substr(1) : was_refused()))
      return miss_own_checkpoint();
    if (logged->generation != generation_) return surely_same_topic() ? miss_own_checkpoint() : rebuild(topic_is_new);
    if (reason_.empty()) {
      verdict_ = Verdict::fit;
      return;
    }
    if (!is_own || !is_only_old_) return rebuild(reason_);
    has_own_checkpoint_ = true;
  }
  if (!is_at_end(batch)) return;
  if (!has_own_checkpoint_) return miss_own_checkpoint();
  verdict_ = Verdict::current;
}

void DiskCheck::miss_own_checkpoint() {
  lacks_own_checkpoint_ = true;
  if (!surely_same_topic()) return read_from_start();
  verdict_ = Verdict::ahead;
}

void DiskCheck::read_from_start() {
  from_start_ = true;
  within_commit_ = false;
  offset_ = extent_.begin;
  if (extent_.begin == extent_.end) decide_from_whole_changelog();
}

void DiskCheck::take_from_start(const Batch& batch) {
  for (const RawRecord& record : batch.records) {
    if (const std::optional<Checkpoint> logged = checkpoint_in(record)) logged_generation_ = logged->generation;
  }
  // The last checkpoint matters only if topics have no ids. Otherwise any checkpoint shows that the changelog has
  // state.
  const bool has_ids = !same_id() || surely_same_topic();
  if (logged_generation_ ? has_ids || batch.position >= extent_.end : is_at_end(batch)) decide_from_whole_changelog();
}

// A reset deletes the consumer group first, and a new cluster has no group. So if the group has offsets and the
// changelog has no state, the state has been lost.
void DiskCheck::decide_from_whole_changelog() {
  const bool same_generation = same_id() && logged_generation_ == generation_;
  if (logged_generation_ ? same_generation && lacks_own_checkpoint_
                         : group_has_offsets_ || surely_same_topic() || was_refused()) {
    verdict_ = Verdict::ahead;
  } else {
    rebuild(!reason_.empty() && (same_generation || surely_same_topic()) ? reason_ : topic_is_new);
  }
}

void DiskCheck::rebuild(std::string reason) {
  reason_ = std::move(reason);
  verdict_ = Verdict::stale;
}

}  // namespace millrace::detail
