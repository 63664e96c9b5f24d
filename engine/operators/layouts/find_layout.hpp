#pragma once

#include <millrace/engine/transfer/state_layout.hpp>

namespace millrace::detail {

/// Returns the layout of any store, for `SavepointImport`. Most nodes carry theirs (see `with_layout`). Windows, read
/// models, effects and lookups cannot, because other code finds those nodes by the types of their definitions.
[[nodiscard]] std::optional<StateLayout> find_layout(const Graph& graph, const OperatorNode& node,
                                                     const StoreDescription& store);

}  // namespace millrace::detail
