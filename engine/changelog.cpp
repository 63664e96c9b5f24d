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
// Without a write-ahead log a crash loses the memtable, so this bounds what a recovery must read.
constexpr Duration flush_interval = 30s;

}  // namespace

Changelog::Changelog(const Environment& environment, std::string topic, std::int32_t partition, Disk& disk)
    : environment_(environment),
      topic_(std::move(topic)),
      partition_(partition),
      disk_(disk),
      extent_(environment.journal->changelog(topic_, partition)),
      position_{extent_.topic_id, extent_.begin, environment.clock.now()},
      last_report_(position_.as_of),
      last_flush_(position_.as_of) {
  if (const std::optional<DiskPosition> found = DiskPosition::read(disk_)) {
    if (const std::string fault = fault_of(*found); fault.empty()) {
      position_ = *found;
    } else {
      log::warning(fmt::format("rebuilding the local state of {} partition {}: {}", topic_, partition_, fault));
      disk_.clear();
    }
  }
  if (position_.offset < extent_.end) {
    reader_ = environment.topics.input(topic_).open({.partition = partition_, .offset = position_.offset});
  }
}

std::string Changelog::fault_of(const DiskPosition& position) const {
  if (position.topic_id != extent_.topic_id) return "the changelog topic was created anew";
  if (position.offset < extent_.begin || position.offset > extent_.end) {
    return fmt::format("its offset, {}, is outside the changelog's {} to {}", position.offset, extent_.begin,
                       extent_.end);
  }
  if (environment_.clock.now() - position.as_of > extent_.tombstone_life) {
    return "it is older than the changelog's delete.retention.ms, so deletes may have been compacted away";
  }
  return {};
}

bool Changelog::restore() {
  if (restored()) return false;
  const Batch batch = reader_->read(restore_batch);
  if (batch.position == position_.offset) return false;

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
  position_.offset = batch.position;
  position_.add_to(changes);
  disk_.write(changes);
  restored_records_ += std::ssize(batch.records);

  const Time now = environment_.clock.now();
  if (position_.offset >= extent_.end) {
    reader_.reset();
    if (restored_records_ == 0) return true;
    log::info(fmt::format("restored {} records from {} partition {}", restored_records_, topic_, partition_));
    disk_.flush();
  } else if (elapsed(last_report_, now, report_interval)) {
    last_report_ = now;
    log::info(
        fmt::format("restoring {} partition {}: offset {} of {}", topic_, partition_, position_.offset, extent_.end));
  }
  return true;
}

void Changelog::append(const Changes& changes) {
  OutputTopic& output = environment_.topics.output(topic_);
  std::string versioned;
  changes.for_each([&](std::string_view key, std::optional<std::string_view> value) {
    if (value) value = versioned.assign(1, static_cast<char>(state_format)).append(*value);
    try {
      output.write({.key = key, .value = value, .partition = partition_});
    } catch (...) {
      const std::string_view store = TaskState::store_of(key);
      rethrow_about(fmt::format("store '{}', entry {:?}", store, key.substr(store.size(), 200)));
    }
  });
}

void Changelog::apply(Changes& changes) {
  position_.offset = environment_.journal->written_through(topic_, partition_);
  position_.as_of = environment_.clock.now();
  position_.add_to(changes);
  disk_.write(changes);
  if (elapsed(last_flush_, position_.as_of, flush_interval)) {
    last_flush_ = position_.as_of;
    disk_.flush();
  }
}

}  // namespace millrace::detail
