#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include <millrace/core/error.hpp>
#include <millrace/core/time.hpp>

namespace millrace::detail {

/// The open transaction cannot commit, or may or may not have. Any write or commit can throw this. The worker then
/// calls `Journal::abort`, drops all that it holds in memory, and recovers as after a crash.
class TransactionLost : public Error {
 public:
  using Error::Error;
};

struct InputOffset {
  std::string topic;
  std::int32_t partition = 0;
  std::int64_t offset = 0;
  /// Nobody else reads this topic, so all below the offset may be deleted once it is committed.
  bool purge = false;
};

struct ChangelogExtent {
  /// Changes when the topic is deleted and created anew.
  std::string topic_id;
  std::int64_t begin = 0;
  std::int64_t end = 0;
  /// How long compaction is sure to keep a tombstone.
  Duration tombstone_life{};
};

/// Makes a live run durable. All that is written to any topic between two commits forms one transaction.
class Journal {
 public:
  virtual ~Journal() = default;

  /// Commits the transaction together with the consumer group's offsets.
  virtual void commit(std::span<const InputOffset> offsets) = 0;

  /// Ends the transaction, if one is open or in doubt, so that its fate is settled.
  virtual void abort() = 0;

  /// The offset after the last record that this worker has committed to a partition.
  [[nodiscard]] virtual std::int64_t written_through(const std::string& topic, std::int32_t partition) = 0;

  /// The group's offset, once no transaction is about to change it.
  [[nodiscard]] virtual std::optional<std::int64_t> group_offset(const std::string& topic, std::int32_t partition) = 0;

  /// Ask after `group_offset`, or an earlier owner's last commit may yet land beyond the end.
  [[nodiscard]] virtual ChangelogExtent changelog(const std::string& topic, std::int32_t partition) = 0;
};

}  // namespace millrace::detail
