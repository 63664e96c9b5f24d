#pragma once

#include <millrace/engine/transfer/state_layout.hpp>

namespace millrace::detail {

/// Moves the queue and the timers of a `Processor`, whose timers' ids start with a record's key.
[[nodiscard]] PartRules processor_parts();

/// Returns the layout of a `Processor` whose timers' ids, and whose entries' keys in `parts`, start with a record's
/// key.
[[nodiscard]] StateLayout processor_layout(const ObjectType& keys, std::string parts);

}  // namespace millrace::detail
