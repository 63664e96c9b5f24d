#pragma once

#include <millrace/engine/dead_letter/listing.hpp>
#include <millrace/engine/operators/async/effect_fence.hpp>

// These functions compute the fences of a plan's effects. They all throw `Error`.
namespace millrace::detail {

/// Adapts stored fences to the current plan. Drops the offsets of topics that have been recreated, the names of stores
/// that are gone, and fences that do not apply to the records that their effects now get.
[[nodiscard]] EffectFences fitted_to(const Plan& plan, const IdOfTopic& id_of, EffectFences fences);

/// Returns fences that cover the input before `offsets`, and the results with times before `time`. Without a time,
/// throws if an effect gets records as the watermark moves.
[[nodiscard]] EffectFences fences_at(const Plan& plan, const std::map<std::string, EffectFence::Topic>& offsets,
                                     std::optional<Time> time);

/// Returns fences that cover all that a stopped application has handled, in its last generation and in the `earlier`
/// ones. The application may have run another version of the program.
[[nodiscard]] EffectFences fences_around_handled(const Plan& plan, const IdOfTopic& id_of, const ReadWhole& read,
                                                 EffectFences earlier);

}  // namespace millrace::detail
