#pragma once

#include <span>
#include <string>

#include <millrace/engine/graph/graph.hpp>

// The library cannot see what callbacks compute, so a program may state it. The statements are kept with its stores.
namespace millrace::detail {

/// Puts each statement into the descriptions of the stores that it holds for. Throws `SetupError` if one names a store
/// that the graph lacks, or contradicts another.
void assign_meanings(std::span<const Meaning> meanings, Graph& graph);

}  // namespace millrace::detail
