#pragma once

#include <cstdint>
#include <span>

#include <millrace/engine/query/task_reader.hpp>

namespace millrace::detail {

/// Answers a query from those of `partitions` whose tasks run in this process. The other partitions are listed in
/// `QueryResult::absent`. A query for one key stops at the first task that has the key. An answer ends early once it is
/// large or has taken long, because a task's backend cannot close while its snapshot is in use.
///
/// Safe to call from any thread. Throws `Error`.
[[nodiscard]] QueryResult answer(const SnapshotRegistry& snapshots, const ReadableStore& store, const StoreQuery& query,
                                 std::span<const std::int32_t> partitions, Urgency urgency = Urgency::usual);

}  // namespace millrace::detail
