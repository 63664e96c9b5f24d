#pragma once

#include <millrace/engine/transfer/state_layout.hpp>

namespace millrace::detail {

/// In a queue's progress, the key of the highest watermark that any task had before the state was moved. The tasks go
/// on from the lowest, and it is not known which results between the two have had their calls.
inline constexpr std::string_view moved_watermark_key = "moved";

/// Returns the layout of a `CallQueue`.
[[nodiscard]] StateLayout call_queue_layout(const ObjectType& keys);

}  // namespace millrace::detail
