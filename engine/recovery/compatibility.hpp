#pragma once

#include <map>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/recovery/checkpoint.hpp>

namespace millrace::detail {

/// The way on from state that is of no use.
inline constexpr std::string_view start_over = "start over with the reset command or under another --app-id";

/// Throws `Error`, with the way forward, if going on from `saved` could give wrong results: a store has changed, moved
/// or come to mean something else, or has missed rows of a table, or an input is a new topic or, being stateful, has
/// gained partitions.
void check_compatible(const Plan& plan, const Subtopology& subtopology,
                      const std::map<std::string, InputTopic::Traits>& inputs, const Checkpoint& saved);

/// The same for the stores alone.
void check_stores(const Plan& plan, const Checkpoint& saved);

/// Throws `Error` if the group's offset for an input is not its checkpoint's, which is null if it has none.
void check_group_offset(const Plan& plan, const std::string& topic, std::int32_t partition,
                        std::optional<std::int64_t> group_offset, const InputCheckpoint* saved);

/// Why a program cannot go on that reads `topic` in other tasks than those which have read it, whose first input was
/// `old_first`.
[[nodiscard]] std::string moved_input(const std::string& topic, const std::string& old_first, const Subtopology& now);

/// Why a worker cannot go on with an input whose id has changed.
[[nodiscard]] std::string created_anew(const std::string& topic);

/// What to do about a changelog topic that is gone.
[[nodiscard]] std::string deleted_changelog(const std::string& topic);

/// Why a worker stops when an input gains partitions under it.
[[nodiscard]] std::string gained_partitions(const std::string& topic, std::int32_t known);

/// The stores for a task's next checkpoints: those that it feeds, and as dropped those of `saved` that it feeds no
/// more.
[[nodiscard]] std::vector<StoreCheckpoint> stores_fed_by(const Plan& plan, const Subtopology& subtopology,
                                                         const Checkpoint& saved);

/// Whether the task with this checkpoint has read input without the store. A store that is added to a running
/// application, or that returns to it, has missed that input.
[[nodiscard]] bool has_run_without(const Checkpoint& saved, const std::string& store);

/// The stores of windows and of stream joins whose input passes through a node: its own or, if it writes a repartition
/// topic, all beyond that topic.
[[nodiscard]] std::vector<std::string> windowed_stores_behind(const Plan& plan, std::size_t node);

}  // namespace millrace::detail
