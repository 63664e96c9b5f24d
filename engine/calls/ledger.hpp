#pragma once

#include <millrace/engine/calls/effect_fence.hpp>
#include <millrace/engine/log.hpp>
#include <millrace/engine/plan.hpp>

// The ledger is the topic in which an application keeps its effects' fences. A reset leaves it alone.
namespace millrace::detail {

/// The present ids of a plan's source topics.
using TopicIds = std::map<std::string, std::string>;

/// A topic that has been made anew since has no offsets in them. Throws `Error`.
[[nodiscard]] EffectFences read_ledger(const Plan& plan, const TopicIds& ids, const ReadWhole& read);

/// They replace those of the same names.
void write_ledger(const EffectFences& fences, OutputTopic& ledger);

/// The fences around these offsets, for all of a plan's effects. Results with times before `time` are behind them too.
[[nodiscard]] EffectFences fences_at(const Plan& plan, const std::map<std::string, EffectFence::Topic>& offsets,
                                     Time time);

/// The fences around all that a stopped application has handled, in this life and before. It reads the application's
/// changelogs and repartition topics.
[[nodiscard]] EffectFences fences_around_handled(const Plan& plan, const TopicIds& ids, const ReadWhole& read);

}  // namespace millrace::detail
