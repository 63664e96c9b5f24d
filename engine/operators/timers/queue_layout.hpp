#pragma once

#include <millrace/engine/transfer/state_layout.hpp>

namespace millrace::detail {

/// Moves the parts of `HeldRecords`.
[[nodiscard]] PartRules held_record_parts();

/// Moves `LooseTimers`, whose ids have a record's key after `skipped` bytes.
[[nodiscard]] PartRules loose_timer_part(char part, std::size_t skipped);

}  // namespace millrace::detail
