#pragma once

#include <millrace/engine/transfer/state_layout.hpp>

namespace millrace::detail {

/// Returns the layout of a `CallQueue`.
[[nodiscard]] StateLayout call_queue_layout(const ObjectType& keys);

}  // namespace millrace::detail
