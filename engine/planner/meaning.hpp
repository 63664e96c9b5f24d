#pragma once

#include <span>
#include <string>

#include <millrace/engine/graph/graph.hpp>
#include <millrace/engine/recovery/checkpoint.hpp>

// The library cannot see what callbacks compute, so a program may state it. The statements are kept with its stores.
namespace millrace::detail {

/// Puts each statement into the descriptions of the stores that it holds for. Throws `SetupError` if one names a store
/// that the graph lacks, or contradicts another.
void assign_meanings(std::span<const Meaning> meanings, Graph& graph);

/// Says how the statements differ, or is empty. One that only one side has is no difference, so a program may begin to
/// make it.
[[nodiscard]] std::string changed_meaning(const StoreCheckpoint& saved, const StoreDescription& now);

}  // namespace millrace::detail
