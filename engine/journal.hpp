#pragma once

#include <cstdint>
#include <span>
#include <string>

#include <millrace/core/error.hpp>
#include <millrace/engine/changelogs.hpp>
#include <millrace/engine/group.hpp>

namespace millrace::detail {

/// The open transaction cannot commit, or may or may not have. Any write or commit can throw this. The worker then
/// calls `Journal::abort`, drops all that it holds in memory, and recovers as after a crash.
class TransactionLost : public SystemFault {
 public:
  using SystemFault::SystemFault;
};

struct InputOffset {
  std::string topic;
  std::int32_t partition = 0;
  std::int64_t offset = 0;
  /// Nobody else reads this topic, so all below the offset may be deleted once it is committed.
  bool purge = false;
  /// What the group keeps beside the offset.
  std::string metadata;
};

/// Makes a live run durable. All that is written to any topic between two commits forms one transaction.
class Journal {
 public:
  virtual ~Journal() = default;

  [[nodiscard]] virtual Group& group() = 0;
  [[nodiscard]] virtual Changelogs& changelogs() = 0;

  /// Whether the fate of every earlier transaction is settled. Until then nothing may be written. It does not wait.
  [[nodiscard]] virtual bool ready() = 0;

  /// Commits the transaction together with the consumer group's offsets, unless the group has given the worker up.
  virtual void commit(std::span<const InputOffset> offsets) = 0;

  /// Begins to end the transaction, if one is open or in doubt.
  virtual void abort() = 0;

  /// The offset after the last record that the last commit wrote to a partition.
  [[nodiscard]] virtual std::int64_t written_through(const std::string& topic, std::int32_t partition) = 0;
};

}  // namespace millrace::detail
