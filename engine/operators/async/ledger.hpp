#pragma once

#include <millrace/engine/operators/async/fencing.hpp>

// The ledger is the topic in which an application keeps its effects' fences. A reset leaves it alone.
namespace millrace::detail {

/// Those that fit the plan. Throws `Error`.
[[nodiscard]] EffectFences read_ledger(const Plan& plan, const IdOfTopic& id_of, const ReadWhole& read);

/// They replace those of the same names.
void write_ledger(const EffectFences& fences, OutputTopic& ledger);

}  // namespace millrace::detail
