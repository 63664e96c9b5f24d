#pragma once

#include <millrace/engine/transfer/state_layout.hpp>

namespace millrace::detail {

/// Returns the layout of a node from `add_windows`.
[[nodiscard]] StateLayout window_layout(const OperatorNode& node);

}  // namespace millrace::detail
