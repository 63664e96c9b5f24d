#pragma once

#include <millrace/engine/checkpoint.hpp>
#include <millrace/engine/context.hpp>

namespace millrace::detail {

/// Throws `Error`, with the way forward, if going on from `saved` could give wrong results: a store has changed or
/// moved, a stateful input has gained partitions, or the group's offsets are not the checkpoint's. A task that has
/// never committed has an empty checkpoint.
void check_compatible(const Environment& environment, const Subtopology& subtopology, std::int32_t partition,
                      const Checkpoint& saved);

/// The stores for a task's next checkpoints: those that it feeds, and as dropped those of `saved` that it feeds no
/// more.
[[nodiscard]] std::vector<StoreCheckpoint> stores_fed_by(const Plan& plan, const Subtopology& subtopology,
                                                         const Checkpoint& saved);

}  // namespace millrace::detail
