#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <millrace/core/error.hpp>
#include <millrace/engine/io/changelogs.hpp>
#include <millrace/engine/io/group.hpp>

namespace millrace::detail {

/// The open transaction cannot commit, or may or may not have. Any write or commit can throw this. The worker then
/// calls `Transaction::abort`, drops all that it holds in memory, and recovers as after a crash.
class TransactionLost : public SystemFault {
 public:
  using SystemFault::SystemFault;
};

/// A rebalance has passed under a commit, which is routine whenever workers come or go.
class GroupRebalanced : public TransactionLost {
 public:
  GroupRebalanced() : TransactionLost("the consumer group was rebalanced during a commit") {}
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

struct OffsetRange {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

/// Makes a live run durable. All that is written to any topic between two commits forms one transaction.
class Transaction {
 public:
  virtual ~Transaction() = default;

  [[nodiscard]] virtual Group& group() = 0;
  [[nodiscard]] virtual Changelogs& changelogs() = 0;

  /// Whether the fate of every earlier transaction is settled. Until then nothing may be written. It does not wait.
  [[nodiscard]] virtual bool ready() = 0;

  /// Adds the consumer group's offsets to the transaction, unless the group has given the worker up, and waits until
  /// all that was written has arrived. Throws `SystemFault` if an input is no longer the topic that was read.
  virtual void prepare(std::span<const InputOffset> offsets) = 0;
  virtual void commit() = 0;

  /// Begins to end the transaction, if one is open or in doubt.
  virtual void abort() = 0;

  /// Where the records lie that the last transaction to be prepared has written to a partition.
  [[nodiscard]] virtual OffsetRange written(const std::string& topic, std::int32_t partition) = 0;

  /// What the whole group has committed, if a fresh answer has come since the last call. It does not wait, and calling
  /// it keeps answers coming.
  [[nodiscard]] virtual std::vector<InputOffset> poll_group_offsets() = 0;
};

}  // namespace millrace::detail
