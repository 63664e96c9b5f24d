#include <millrace/engine/recovery/changelog.hpp>

#include <utility>

#include <fmt/format.h>

#include <millrace/core/log.hpp>

namespace millrace::detail {
namespace {

using namespace std::chrono_literals;
constexpr std::size_t restore_batch = 4096;
constexpr Duration report_interval = 5s;
// RocksDB has no write-ahead log here, so a crash loses its memtable. Regular flushes limit how much a recovery must
// read.
constexpr Duration flush_interval = 30s;
constexpr Duration busy_flush_interval = 2s;
constexpr std::int64_t busy_records = 4096;
// An idle task commits once an hour, so a standby falls this far behind only if something has held it up.
constexpr Duration long_tombstone_life = 2h;

}  // namespace

Changelog::Changelog(Changelogs& changelogs, const Clock& clock, Location location, StateBackend& backend,
                     Reading reading)
    : changelogs_(changelogs),
      clock_(clock),
      location_(std::move(location)),
      backend_(backend),
      reading_(reading),
      position_(DiskPosition::read(backend).value_or(
          DiskPosition{location_.extent.topic_id, location_.extent.begin, clock.now()})),
      last_report_(clock.now()),
      last_flush_(last_report_) {
  began_at_ = flushed_at_ = position_.offset;
  check_.emplace(backend, position_, location_.extent, location_.group_has_offsets, clock.now());
  if (check_->verdict() != DiskCheck::Verdict::undecided) follow_verdict();
}

bool Changelog::restore() {
  try {
    return check_ ? check_disk() : recount_ ? recount() : read_on();
  } catch (const OffsetsLost&) {
    // Lost input can be skipped, but lost state cannot, so this case gets its own message.
    throw SystemFault(
        fmt::format("topic '{}' partition {} has lost records while it was being read. Start the worker again, and it "
                    "will say whether committed state is among them",
                    location_.topic, location_.partition));
  }
}

void Changelog::follow(std::function<void(const Changes&)> listener) {
  reading_ = Reading::following;
  is_behind_ = true;
  listener_ = std::move(listener);
}

bool Changelog::read_on() {
  if (restored() && reading_ == Reading::to_end) return false;
  if (!reader_) reader_ = changelogs_.read(location_.topic, location_.partition, position_.offset);
  const bool moved = take(reader_->read(restore_batch));
  while (reader_ && reader_->holds_scarce_memory() && take(reader_->read(restore_batch))) {
  }
  if (!moved && listener_) confirm_end();
  return moved;
}

// An idle task may write nothing for longer than tombstones are kept. That must not look as if the reader were behind.
void Changelog::confirm_end() {
  if (clock_.now() - position_.as_of < location_.extent.tombstone_life / 4) return;
  const std::optional<EndProbe> probe = reader_->probe_end();
  if (probe && probe->end_offset == position_.offset) position_.as_of = std::max(position_.as_of, probe->asked_at);
}

bool Changelog::check_disk() {
  const std::int64_t from = check_->offset();
  if (!reader_) reader_ = changelogs_.read(location_.topic, location_.partition, from);
  const Time read_at = clock_.now();
  const Batch batch = reader_->read(restore_batch);
  check_->take(batch);
  const DiskCheck::Verdict verdict = check_->verdict();
  if (verdict == DiskCheck::Verdict::undecided) {
    const bool goes_back = check_->offset() != batch.position;
    if (goes_back) reader_.reset();
    return goes_back || batch.position != from;
  }
  if (verdict == DiskCheck::Verdict::current) {
    position_.offset = batch.position;
    position_.as_of = read_at;
  }
  follow_verdict();
  // The first batch usually decides the check, and the restore then goes on with the same batch and reader.
  if (verdict == DiskCheck::Verdict::fit && from <= position_.offset) {
    take(batch);
  } else {
    reader_.reset();
  }
  if (restored() && reading_ == Reading::to_end) reader_.reset();
  return true;
}

void Changelog::follow_verdict() {
  if (check_->verdict() == DiskCheck::Verdict::ahead) refuse_truncated(location_.extent.end);
  if (check_->verdict() == DiskCheck::Verdict::stale) rebuild(check_->reason());
  if (std::exchange(position_.ahead_of, std::nullopt)) save_position();
  check_.reset();
}

void Changelog::refuse_truncated(std::int64_t end) {
  position_.ahead_of = location_.extent.topic_id;
  save_position();
  backend_.sync();
  throw Error(fmt::format(
      "topic '{}' partition {} has lost committed state: this worker's disk holds it up to offset {}, and the "
      "changelog, which ends at offset {}, no longer does. A broker has lost its data, or the topic was deleted. The "
      "disk may be the last copy, so it is kept. If a broker still has the records, bring it back and start the worker "
      "again. If other workers have since run this task and the check command passes, rename the task's directory. "
      "Otherwise stop all workers, copy the state directory, and run the reset command, which works the state out "
      "again from only the input that retention has kept. Do not delete the consumer group",
      location_.topic, location_.partition, position_.offset, end));
}

void Changelog::rebuild(std::string_view why) {
  log::warning(
      fmt::format("rebuilding the local state of {} partition {}: {}", location_.topic, location_.partition, why));
  reader_.reset();
  backend_.clear();
  decoder_ = {};
  position_ = {location_.extent.topic_id, location_.extent.begin, clock_.now()};
  began_at_ = flushed_at_ = position_.offset;
  restored_records_ = 0;
  ends_within_commit_ = false;
}

// If reading takes longer than tombstones are kept, the reader may get a value and then miss its tombstone.
bool Changelog::take(const Batch& batch) {
  is_behind_ = batch.state == Batch::State::behind;
  if (batch.position <= position_.offset) return false;
  const bool was_restored = restored();
  const Duration tombstone_life = location_.extent.tombstone_life;
  if (clock_.now() - position_.as_of > tombstone_life && !position_.may_lack_deletes) {
    // `recount` can verify only a restore that began with an empty backend. If tombstones are kept only briefly, a
    // standby goes on reading, and leaves the rebuild to the task's next owner.
    if (reading_ == Reading::to_end ? began_at_ > location_.extent.begin
                                    : was_restored && tombstone_life >= long_tombstone_life) {
      if (was_restored) location_.extent.end = batch.position;
      rebuild("its reading has fallen behind by more than the changelog's delete.retention.ms");
      return true;
    }
    position_.may_lack_deletes = true;
  }
  load(batch);
  if (was_restored) {
    flush_in_time();
    return true;
  }
  report();
  if (!restored() || reading_ == Reading::following) return true;
  reader_.reset();
  if (position_.may_lack_deletes) recount_ = Recount{.offset = began_at_};
  return true;
}

// Compaction only removes records, and it removes a value no later than that value's tombstone. So if a second pass
// finds as many records as the first, the first pass missed no tombstone of a value that it read.
bool Changelog::recount() {
  if (!reader_) reader_ = changelogs_.read(location_.topic, location_.partition, recount_->offset);
  const Batch batch = reader_->read(restore_batch);
  if (batch.position == std::exchange(recount_->offset, batch.position)) return false;
  recount_->records +=
      std::ranges::count_if(batch.records, [&](const RawRecord& record) { return record.offset < position_.offset; });
  if (batch.position < position_.offset) return true;
  reader_.reset();
  if (std::exchange(recount_, std::nullopt)->records == restored_records_) {
    position_.may_lack_deletes = false;
    save_position();
  } else {
    rebuild("the changelog was compacted during a restore that took longer than its delete.retention.ms");
  }
  return true;
}

void Changelog::save_position() {
  Changes changes;
  position_.add_to(changes);
  backend_.write(changes);
}

void Changelog::load(const Batch& batch) {
  Changes changes;
  for (const RawRecord& record : batch.records) {
    if (record.offset < position_.offset) continue;
    if (!is_changelog_record(record)) refuse_changelog_record(record, "the record at " + reader_->locate(record));
    const std::optional<std::string_view> value = decoder_.take(record);
    if (!is_producer_marker(*record.key)) changes.add(*record.key, value);
    ends_within_commit_ = !value || record.key != checkpoint_key;
    if (!ends_within_commit_) position_.checkpoint_offset = record.offset;
    ++restored_records_;
  }
  position_.offset = batch.position;
  if (batch.state == Batch::State::caught_up && batch.position >= location_.extent.end) position_.as_of = clock_.now();
  // After a crash, the restore must read again all the fragments of a value that the backend does not have yet.
  DiskPosition resumable = position_;
  resumable.offset = decoder_.unfinished_from().value_or(position_.offset);
  resumable.add_to(changes);
  backend_.load(changes);
  if (listener_) listener_(changes);
}

void Changelog::report() {
  const std::string_view whose = reading_ == Reading::following ? "the standby has copied" : "restored";
  if (!restored()) {
    if (!elapsed(last_report_, clock_.now(), report_interval)) return;
    last_report_ = clock_.now();
    log::info(fmt::format("restoring {} partition {}: {}%, at offset {} of {}", location_.topic, location_.partition,
                          100 * (position_.offset - began_at_) / (location_.extent.end - began_at_), position_.offset,
                          location_.extent.end));
  } else if (restored_records_ > 0) {
    log::info(fmt::format("{} {} records from {} partition {}", whose, restored_records_, location_.topic,
                          location_.partition));
    flush();
  }
}

void Changelog::append(Changes& changes, OutputTopic& topic) {
  if (!writer_) {
    writer_.emplace(backend_);
    decoder_ = {};
  }
  changes.append(writer_->append(changes, topic, location_.partition));
}

void Changelog::apply(Changes& changes, std::int64_t written_through, Time as_of) {
  position_.offset = written_through;
  position_.checkpoint_offset = written_through - 1;
  position_.as_of = as_of;
  position_.add_to(changes);
  backend_.write(changes);
  flush_in_time();
}

void Changelog::flush_in_time() {
  const bool busy = position_.offset - flushed_at_ >= busy_records;
  if (elapsed(last_flush_, clock_.now(), busy ? busy_flush_interval : flush_interval)) flush();
}

void Changelog::flush() {
  last_flush_ = clock_.now();
  flushed_at_ = position_.offset;
  backend_.flush();
}

}  // namespace millrace::detail
