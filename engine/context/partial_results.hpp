#pragma once

#include <string_view>

#include <millrace/engine/context/counters.hpp>

namespace millrace::detail {

/// Counts and logs a result that is withheld, as it depends on records from `needed_from`, and its store has had all of
/// its input only since `whole_from`.
void note_partial_result(Counters& counters, std::string_view store, Time needed_from, Time whole_from);

}  // namespace millrace::detail
