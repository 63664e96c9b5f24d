#pragma once

#include <map>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/recovery/checkpoint.hpp>

namespace millrace::detail {

/// The name of the `Meaning` that `--revision` states. A program with a new revision may change all other meanings.
inline constexpr std::string_view revision_meaning = "--revision";

/// What messages advise when the stored state cannot be used.
inline constexpr std::string_view start_over = "start over with the reset command or under another --app-id";

/// Throws an `Error` that says how to go on, if resuming from `saved` could give wrong results. That is so if a store
/// has changed its signature or its meaning, has moved, or has missed rows of a table. It is also so if an input has
/// been created again, or feeds state and has gained partitions.
void check_compatible(const Plan& plan, const Subtopology& subtopology,
                      const std::map<std::string, InputTopic::Traits>& inputs, const Checkpoint& saved);

/// Checks only that no store has changed or moved.
void check_stores(const Plan& plan, const Checkpoint& saved);

/// Throws `Error` if the group's offset for an input differs from the checkpoint's. `saved` is null if the input has no
/// checkpoint.
void check_group_offset(const Plan& plan, const std::string& topic, std::int32_t partition,
                        std::optional<std::int64_t> group_offset, const InputCheckpoint* saved);

/// Returns the message for a program that now reads `topic` in other tasks than before. `old_first` was the first input
/// of the earlier tasks.
[[nodiscard]] std::string moved_input(const std::string& topic, const std::string& old_first, const Subtopology& now);

/// Returns the message for an input whose topic id has changed.
[[nodiscard]] std::string created_anew(const std::string& topic);

/// Returns the message for a changelog topic that has been deleted.
[[nodiscard]] std::string deleted_changelog(const std::string& topic);

/// Returns the message for an input that gains partitions while the worker runs.
[[nodiscard]] std::string gained_partitions(const std::string& topic, std::int32_t known);

/// Returns the stores to list in a task's next checkpoints. These are the stores that the task feeds, and, marked as
/// dropped, the stores in `saved` that it no longer feeds.
[[nodiscard]] std::vector<StoreCheckpoint> stores_fed_by(const Plan& plan, const Subtopology& subtopology,
                                                         const Checkpoint& saved);

/// Whether the task with this checkpoint has read input without the store. A store that is added to a running
/// application, or that returns to it, has missed that input.
[[nodiscard]] bool has_run_without(const Checkpoint& saved, const std::string& store);

/// Returns the stores of windows and stream joins whose input passes through the node. That is the node's own store or,
/// if the node writes a repartition topic, all such stores beyond that topic.
[[nodiscard]] std::vector<std::string> windowed_stores_behind(const Plan& plan, std::size_t node);

}  // namespace millrace::detail
