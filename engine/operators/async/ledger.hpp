#pragma once

#include <millrace/engine/operators/async/fencing.hpp>

// The ledger is the topic in which an application keeps its effects' fences. A reset does not delete it.
namespace millrace::detail {

/// Returns the stored fences, adapted to the plan by `fitted_to`. Throws `Error`.
[[nodiscard]] EffectFences read_ledger(const Plan& plan, const IdOfTopic& id_of, const ReadWhole& read);

/// Each fence replaces the stored fence of the effect with the same name.
void write_ledger(const EffectFences& fences, OutputTopic& ledger);

}  // namespace millrace::detail
