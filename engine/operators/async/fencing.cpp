#include <millrace/engine/operators/async/fencing.hpp>

#include <algorithm>
#include <iterator>
#include <set>

#include <fmt/format.h>

#include <millrace/engine/operators/async/call_node.hpp>
#include <millrace/engine/operators/async/effect_upstream.hpp>
#include <millrace/engine/operators/async/pending_work.hpp>

namespace millrace::detail {
namespace {

std::vector<std::int64_t> watermarks_of(const Plan& plan, const EffectUpstream& effect,
                                        const PendingWork& pending_work) {
  if (!effect.waits_for_watermark) return {};
  if (effect.lacks_watermark) {
    throw Error(fmt::format(
        "effect '{}' gets some records as the watermark moves, and others from a source that has no watermark, so "
        "there "
        "is no telling which results have had it. Start the program under a new --app-id with --effects-from now or "
        "beginning. It can be reset from then on if each of those streams has an effect of its own",
        effect.name));
  }
  if (!pending_work.watermarks.contains(effect.name)) {
    throw Error(fmt::format(
        "effect '{}' gets its records as the watermark moves, and '{}' has not run an effect of that name, so there is "
        "no telling which results have had it. Give it its old name; or reset with the program that last ran, and "
        "start this one with --effects-from now or beginning",
        effect.name, plan.app_id()));
  }
  const std::vector<std::int64_t>& watermarks = pending_work.watermarks.at(effect.name);
  const auto moved = pending_work.moved_watermarks.find(effect.name);
  const auto is_behind = [&](std::int64_t watermark) { return watermark < moved->second; };
  if (moved != pending_work.moved_watermarks.end() && std::ranges::any_of(watermarks, is_behind)) {
    throw Error(
        fmt::format("effect '{}' has been imported, and there is no telling yet which results have had it. Run "
                    "'{}' until its watermark has reached {}",
                    effect.name, plan.app_id(), to_string(time_at(moved->second))));
  }
  return watermarks;
}

// Describes how far the application got in the generation that has left `pending_work`.
EffectFence::Generation last_generation(const Plan& plan, const EffectUpstream& effect, const IdOfTopic& id_of,
                                        PendingWork& pending_work) {
  EffectFence::Generation generation{.watermarks = watermarks_of(plan, effect, pending_work),
                                     .fired = pending_work.fired[effect.name]};
  for (const std::string& topic : plan.source_topics()) {
    const std::string id = id_of(topic);
    generation.topics[topic] = {id, pending_work.offsets[{topic, id}]};
  }
  for (const auto& [place, records] : pending_work.unfinished) {
    // If the plan no longer has the store or topic at which a record waits, assume that it leads to every effect.
    if (effect.leads_here.contains(place) && !effect.leads_here.at(place)) continue;
    for (const PendingWork::Unfinished& record : records) {
      if (record.is_called && place == effect.name) continue;
      EffectFence::Pending& pending = generation.unfinished[record.origin];
      pending = {millis(record.effective_time), pending.is_dead || record.is_dead,
                 pending.is_at_effect || place == effect.name};
    }
  }
  return generation;
}

// A first copy is kept while another copy may still be unread, or while the first copy has not had its effect.
void carry_first_copies(const EffectUpstream& effect, const PendingWork& pending_work, EffectFence& fence) {
  const auto marks = pending_work.watermarks.find(effect.name);
  const std::int64_t passed =
      marks != pending_work.watermarks.end() ? std::ranges::min(marks->second) : millis(time_before_all);
  const auto has_expired = [&](const EffectFence::FirstCopy& copy) { return copy.until < passed; };
  const auto is_unfinished = [&](const EffectFence::FirstCopy& copy) {
    return std::ranges::any_of(fence.generations, [&](const EffectFence::Generation& generation) {
      const auto next = generation.unfinished.lower_bound(copy.origin);
      if (next == generation.unfinished.end()) return false;
      const Origin made = view_of(next->first);
      const Origin first = view_of(copy.origin);
      return made.topic == first.topic && made.partition == first.partition && made.offset == first.offset;
    });
  };
  for (const auto& [store, copies] : pending_work.first_copies) {
    if (effect.leads_here.contains(store) && effect.leads_here.at(store))
      std::ranges::copy(copies, std::back_inserter(fence.first_copies[store]));
  }
  for (auto& [store, copies] : fence.first_copies) {
    std::erase_if(copies, [&](const auto& copy) { return has_expired(copy) && !is_unfinished(copy); });
    const auto place = [](const EffectFence::FirstCopy& copy) { return std::pair(copy.id, copy.until); };
    std::ranges::stable_sort(copies, {}, place);
    copies.erase(std::ranges::unique(copies, {}, place).begin(), copies.end());
  }
}

// The results of a renamed store will have different origins. The store's windows may have changed too, so that an
// unfinished result is never emitted again. The watermark is therefore lowered, to let the results that replace it have
// the effect.
void forget_names_of_lost_stores(const EffectUpstream& effect, EffectFence::Generation& generation) {
  const auto is_lost = [&](const OwnedOrigin& origin) {
    return !effect.leads_here.contains(std::get<0>(origin)) && !generation.topics.contains(std::get<0>(origin));
  };
  const auto renamed = [&](OwnedOrigin origin) {
    if (is_lost(origin)) std::get<0>(origin) = EffectFence::any_store;
    return origin;
  };
  for (const auto& [origin, pending] : std::exchange(generation.unfinished, {})) {
    generation.unfinished[renamed(origin)] = pending;
    if (pending.is_dead || !is_lost(origin)) continue;
    for (std::int64_t& watermark : generation.watermarks) watermark = std::min(watermark, pending.acts_at);
  }
  for (const OwnedOrigin& origin : std::exchange(generation.fired, {})) generation.fired.insert(renamed(origin));
}

void forget_recreated_topics(const Plan& plan, const IdOfTopic& id_of, EffectFence::Generation& generation) {
  for (const std::string& topic : plan.source_topics()) {
    const std::string id = id_of(topic);
    if (generation.topics[topic].id == id) continue;
    generation.topics[topic] = {id};
    std::erase_if(generation.unfinished, [&](const auto& each) { return std::get<0>(each.first) == topic; });
    std::erase_if(generation.fired, [&](const OwnedOrigin& each) { return std::get<0>(each) == topic; });
  }
}

}  // namespace

EffectFences fitted_to(const Plan& plan, const IdOfTopic& id_of, EffectFences fences) {
  EffectFences fitted;
  for (const std::size_t node : effects_of(plan)) {
    const EffectUpstream effect(plan, node);
    const auto found = fences.find(effect.name);
    if (found == fences.end() || (effect.waits_for_watermark && found->second.generations.front().watermarks.empty()))
      continue;
    EffectFence& fence = fitted[effect.name] = std::move(found->second);
    for (EffectFence::Generation& generation : fence.generations) {
      forget_recreated_topics(plan, id_of, generation);
      forget_names_of_lost_stores(effect, generation);
    }
  }
  return fitted;
}

EffectFences fences_at(const Plan& plan, const std::map<std::string, EffectFence::Topic>& offsets,
                       std::optional<Time> time) {
  EffectFences fences;
  for (const std::size_t node : effects_of(plan)) {
    const EffectUpstream effect(plan, node);
    EffectFence::Generation& generation = fences[effect.name].generations.emplace_back();
    generation.topics.insert(offsets.begin(), offsets.end());
    if (!effect.waits_for_watermark) continue;
    if (!time) {
      throw Error(
          fmt::format("effect '{}' gets its records as the watermark moves, so a consumer group's offsets do not tell "
                      "which results have had it. Use --effects-from now or beginning",
                      effect.name));
    }
    generation.watermarks = {millis(*time)};
  }
  return fences;
}

EffectFences fences_around_handled(const Plan& plan, const IdOfTopic& id_of, const ReadWhole& read,
                                   EffectFences earlier) {
  PendingWork pending_work(plan, read);
  if (!pending_work.has_run) return earlier;
  pending_work.read_dead_letters(id_of);
  EffectFences fences;
  for (const std::size_t node : effects_of(plan)) {
    const EffectUpstream effect(plan, node);
    EffectFence& fence = fences[effect.name] = std::move(earlier[effect.name]);
    fence.generations.insert(fence.generations.begin(), last_generation(plan, effect, id_of, pending_work));
    carry_first_copies(effect, pending_work, fence);
  }
  return fences;
}

}  // namespace millrace::detail
