#pragma once

#include <millrace/engine/transfer/state_layout.hpp>

namespace millrace::detail {

/// Moves an `IndexedLog`. `place` is called with each record's key, and returns the record's new task, or nothing to
/// give the record to every task.
[[nodiscard]] PartRules log_part(char part,
                                 std::function<std::optional<std::int32_t>(StoreMove&, std::string_view)> place);

}  // namespace millrace::detail
