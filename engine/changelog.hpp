#pragma once

#include <memory>
#include <string>

#include <millrace/engine/checkpoint.hpp>
#include <millrace/engine/context.hpp>
#include <millrace/engine/journal.hpp>

namespace millrace::detail {

/// One task's partition of a changelog topic, and the disk that mirrors it.
///
/// The disk holds committed data only and knows how far it has got, so one path recovers from a crash, an abort, a
/// move or a lost disk: read the changelog from there.
class Changelog {
 public:
  /// Finds out what the disk lacks. A disk that cannot be brought up to date is cleared, with a log line.
  Changelog(const Environment& environment, std::string topic, std::int32_t partition, Disk& disk);

  /// Applies one batch of what the disk lacks. Returns whether there was one.
  bool restore();
  [[nodiscard]] bool restored() const { return reader_ == nullptr; }

  /// Writes the changes into the open transaction.
  void append(const Changes& changes);

  /// Writes the same changes to disk, once that transaction has committed.
  void apply(Changes& changes);

 private:
  [[nodiscard]] std::string fault_of(const DiskPosition& position) const;

  const Environment& environment_;
  std::string topic_;
  std::int32_t partition_;
  Disk& disk_;
  ChangelogExtent extent_;
  DiskPosition position_;
  std::unique_ptr<Reader> reader_;
  std::int64_t restored_records_ = 0;
  Time last_report_;
  Time last_flush_;
};

}  // namespace millrace::detail
