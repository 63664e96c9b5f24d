#pragma once

#include <millrace/engine/dead_letter/listing.hpp>
#include <millrace/engine/operators/async/effect_fence.hpp>

// Works out the fences of a plan's effects. All throw `Error`.
namespace millrace::detail {

/// Drops the offsets of topics that have been made anew, the names of stores that are gone, and the fences that say
/// nothing of what their effects now get.
[[nodiscard]] EffectFences fitted_to(const Plan& plan, const IdOfTopic& id_of, EffectFences fences);

/// The fences around these offsets. Results with times before `time` are behind them too. Without a time, there may be
/// no effect that waits for a watermark.
[[nodiscard]] EffectFences fences_at(const Plan& plan, const std::map<std::string, EffectFence::Topic>& offsets,
                                     std::optional<Time> time);

/// The fences around all that a stopped application has handled, in this life and in the `earlier` ones. It may have
/// run another version of the program.
[[nodiscard]] EffectFences fences_around_handled(const Plan& plan, const IdOfTopic& id_of, const ReadWhole& read,
                                                 EffectFences earlier);

}  // namespace millrace::detail
