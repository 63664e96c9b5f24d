// A changelog record goes to its task's partition and carries no event time. It is
//
//   key    the key on disk (state/task_state.hpp)
//   value  the format version as one byte, then the value on disk (state/store.cpp); or null for a deleted key
//
// The version is not in the key, so that a record of a later format compacts away the one that it replaces.
#include <millrace/engine/changelog.hpp>

#include <fmt/format.h>

#include <millrace/core/log.hpp>
#include <millrace/engine/rethrow.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {
namespace {

using namespace std::chrono_literals;
constexpr std::size_t restore_batch = 4096;
constexpr Duration report_interval = 5s;
// Without a write-ahead log a crash loses the memtable, so these bound what a recovery must read.
constexpr Duration flush_interval = 30s;
constexpr Duration busy_flush_interval = 2s;
constexpr std::int64_t busy_records = 4096;

}  // namespace

Changelog::Changelog(Changelogs& changelogs, const Clock& clock, Place place, Disk& disk, Reading reading)
    : changelogs_(changelogs),
      clock_(clock),
      place_(std::move(place)),
      disk_(disk),
      reading_(reading),
      position_(
          DiskPosition::read(disk).value_or(DiskPosition{place_.extent.topic_id, place_.extent.begin, clock.now()})),
      last_report_(clock.now()),
      last_flush_(last_report_) {
  rebuild_if_unfit();
  began_at_ = flushed_at_ = position_.offset;
}

void Changelog::rebuild_if_unfit() {
  const std::string why = fault();
  if (why.empty()) return;
  log::warning(fmt::format("rebuilding the local state of {} partition {}: {}", place_.topic, place_.partition, why));
  disk_.clear();
  position_ = {place_.extent.topic_id, place_.extent.begin, clock_.now()};
}

std::string Changelog::fault() const {
  const ChangelogExtent& extent = place_.extent;
  if (position_.topic_id != extent.topic_id) return "the changelog topic was created anew";
  if (position_.offset < extent.begin || position_.offset > extent.end) {
    return fmt::format("its offset, {}, is outside the changelog's {} to {}", position_.offset, extent.begin,
                       extent.end);
  }
  // The other half is left for the restore.
  if (clock_.now() - position_.as_of > extent.tombstone_life / 2) {
    return "it is older than half the changelog's delete.retention.ms, so deletes could be compacted away unread";
  }
  return {};
}

bool Changelog::restore() {
  const bool was_restored = restored();
  if (was_restored && reading_ == Reading::to_end) return false;
  if (!reader_) reader_ = changelogs_.read(place_.topic, place_.partition, position_.offset);
  const Batch batch = reader_->read(restore_batch);
  if (batch.position == position_.offset) return false;
  if (clock_.now() - position_.as_of > place_.extent.tombstone_life) {
    throw Error(fmt::format("the reading of {} partition {} has fallen behind by more than its delete.retention.ms",
                            place_.topic, place_.partition));
  }
  load(batch);
  if (was_restored) {
    flush_in_time();
  } else {
    report();
  }
  if (restored() && reading_ == Reading::to_end) reader_.reset();
  return true;
}

void Changelog::load(const Batch& batch) {
  Changes changes;
  for (const RawRecord& record : batch.records) {
    std::optional<std::string_view> value = record.value;
    if (value) {
      const auto format = static_cast<std::uint8_t>(value->empty() ? 0 : value->front());
      if (format != state_format) check_format(format, state_format, "the record at " + reader_->locate(record));
      value->remove_prefix(1);
    }
    changes.add(record.key.value_or(""), value);
  }
  if (!batch.records.empty()) torn_ = !checkpoint_in(batch.records.back());
  position_.offset = batch.position;
  if (batch.state == Batch::State::caught_up) position_.as_of = clock_.now();
  position_.add_to(changes);
  disk_.load(changes);
  restored_records_ += std::ssize(batch.records);
}

void Changelog::report() {
  const std::string_view whose = reading_ == Reading::following ? "the standby has copied" : "restored";
  if (!restored()) {
    if (!elapsed(last_report_, clock_.now(), report_interval)) return;
    last_report_ = clock_.now();
    log::info(fmt::format("restoring {} partition {}: {}%, at offset {} of {}", place_.topic, place_.partition,
                          100 * (position_.offset - began_at_) / (place_.extent.end - began_at_), position_.offset,
                          place_.extent.end));
  } else if (restored_records_ > 0) {
    log::info(
        fmt::format("{} {} records from {} partition {}", whose, restored_records_, place_.topic, place_.partition));
    flush();
  }
}

void Changelog::apply(Changes& changes, std::int64_t written_through, Time as_of) {
  position_.offset = written_through;
  position_.as_of = as_of;
  position_.add_to(changes);
  disk_.write(changes);
  flush_in_time();
}

void Changelog::flush_in_time() {
  const bool busy = position_.offset - flushed_at_ >= busy_records;
  if (elapsed(last_flush_, clock_.now(), busy ? busy_flush_interval : flush_interval)) flush();
}

void Changelog::flush() {
  last_flush_ = clock_.now();
  flushed_at_ = position_.offset;
  disk_.flush();
}

void append_to_changelog(const Changes& changes, OutputTopic& changelog, std::int32_t partition) {
  std::string versioned;
  changes.for_each([&](std::string_view key, std::optional<std::string_view> value) {
    if (value) value = versioned.assign(1, static_cast<char>(state_format)).append(*value);
    try {
      changelog.write({.key = key, .value = value, .partition = partition});
    } catch (...) {
      const std::string_view store = TaskState::store_of(key);
      rethrow_about(fmt::format("store '{}', entry {:?}", store, key.substr(store.size(), 200)));
    }
  });
}

bool is_changelog_record(const RawRecord& record) {
  return record.key && record.key->find('\0') != std::string_view::npos &&
         (!record.value || record.value->starts_with(static_cast<char>(state_format)));
}

std::optional<Checkpoint> checkpoint_in(const RawRecord& record) {
  if (!record.value) return std::nullopt;
  return Checkpoint::from_entry(*record.key, record.value->substr(1));
}

}  // namespace millrace::detail
