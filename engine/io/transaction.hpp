#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <millrace/core/error.hpp>
#include <millrace/engine/io/changelogs.hpp>
#include <millrace/engine/io/group.hpp>

namespace millrace::detail {

/// The open transaction cannot commit, or it is unknown whether it has committed. Any write or commit can throw this.
/// The worker then calls `Transaction::abort`, drops everything that it holds in memory, and recovers as after a crash.
class TransactionLost : public SystemFault {
 public:
  using SystemFault::SystemFault;
};

/// The group was rebalanced during a commit. That is routine whenever workers join or leave.
class GroupRebalanced : public TransactionLost {
 public:
  GroupRebalanced() : TransactionLost("the consumer group was rebalanced during a commit") {}
};

struct InputOffset {
  std::string topic;
  std::int32_t partition = 0;
  std::int64_t offset = 0;
  /// Nobody else reads this topic, so the records before the offset may be deleted once it is committed.
  bool purge = false;
  /// The metadata that is committed with the offset.
  std::string metadata;
};

struct OffsetRange {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

/// Makes a live run durable. Everything that is written to any topic between two commits forms one transaction.
class Transaction {
 public:
  virtual ~Transaction() = default;

  [[nodiscard]] virtual Group& group() = 0;
  [[nodiscard]] virtual Changelogs& changelogs() = 0;

  /// Whether every earlier transaction has been committed or aborted. Until then nothing may be written. It does not
  /// block.
  [[nodiscard]] virtual bool ready() = 0;

  /// Adds the consumer group's offsets to the transaction, unless the group has evicted the worker. It then waits until
  /// all written records have arrived. Throws `SystemFault` if an input is no longer the same topic that was read.
  virtual void prepare(std::span<const InputOffset> offsets) = 0;
  virtual void commit() = 0;

  /// Starts to abort the transaction, if one is open or its outcome is unknown.
  virtual void abort() = 0;

  /// Returns the offsets of the records that the last prepared transaction wrote to a partition.
  [[nodiscard]] virtual OffsetRange written(const std::string& topic, std::int32_t partition) = 0;

  /// Returns the offsets that the whole group has committed, if a new answer has arrived since the last call. It does
  /// not block. New answers are fetched for as long as this is being called.
  [[nodiscard]] virtual std::vector<InputOffset> poll_group_offsets() = 0;
};

}  // namespace millrace::detail
