#pragma once

#include <cstdint>
#include <span>

#include <millrace/engine/query/task_reader.hpp>

namespace millrace::detail {

/// Answers from those of the partitions whose tasks are in the showcase. For a key it stops at the first that has
/// something. An answer ends early once it is large or has taken long, so that no task's disk is kept from closing.
///
/// Safe from any thread. Throws `Error`.
[[nodiscard]] QueryResult answer(const SnapshotRegistry& snapshots, const ReadableStore& store, const StoreQuery& query,
                                 std::span<const std::int32_t> partitions, Urgency urgency = Urgency::usual);

}  // namespace millrace::detail
