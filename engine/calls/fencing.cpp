#include <millrace/engine/calls/fencing.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/engine/calls/call_node.hpp>
#include <millrace/engine/calls/remains.hpp>

namespace millrace::detail {
namespace {

// What comes before an effect.
struct Approach {
  Approach(const Plan& plan, std::size_t effect)
      : name(std::get<OperatorNode>(plan.graph().nodes[effect].role).calls->name) {
    int waits = 0;
    int joins = 0;
    int outer_joins = 0;
    const std::vector<std::size_t> upstream = plan.upstream_of(effect);
    for (const std::size_t node : upstream) {
      const auto* op = std::get_if<OperatorNode>(&plan.graph().nodes[node].role);
      if (op == nullptr) continue;
      waits += op->windows || op->ordering == Ordering::always ? 1 : 0;
      joins += op->pairs ? 1 : 0;
      outer_joins += op->gives_unpaired ? 1 : 0;
    }
    waits_for_watermark = waits + outer_joins > 0;
    pairs_at_once = waits == 0 && joins == 1;
    for (const Subtopology& subtopology : plan.subtopologies()) {
      for (const PlannedInput& input : subtopology.inputs)
        leads_here[input.topic] = std::ranges::count(upstream, input.node) > 0;
      for (const std::size_t node : subtopology.nodes) {
        const auto* op = std::get_if<OperatorNode>(&plan.graph().nodes[node].role);
        if (op != nullptr && !op->stores.empty())
          leads_here[op->stores.front().name] |= std::ranges::count(upstream, node) > 0;
      }
    }
  }

  std::string name;
  bool waits_for_watermark = false;
  bool pairs_at_once = false;
  /// By the names of the plan's topics and stores.
  std::map<std::string, bool> leads_here;
};

void raise_each(std::vector<std::int64_t>& values, const std::vector<std::int64_t>& others) {
  values.resize(std::max(values.size(), others.size()));
  for (std::size_t index = 0; index < others.size(); ++index) values[index] = std::max(values[index], others[index]);
}

// An earlier life may have handled all or some of what is made from a record that this one has not finished with.
void leave_unfinished(const Remains::Unfinished& record, bool awaits_call, const EffectFence& old, EffectFence& fence) {
  const Origin origin = view_of(record.origin);
  using Verdict = EffectFence::Verdict;
  const Verdict before =
      awaits_call ? Verdict::fires : old.judge({record.acts_at, record.acts_at, origin}, EffectFence::any_task);
  if (before != Verdict::handled) {
    fence.unfinished[record.origin] = {millis(record.acts_at), record.is_dead || before == Verdict::dead};
    return;
  }
  for (auto next = old.unfinished.lower_bound(record.origin); next != old.unfinished.end(); ++next) {
    const Origin made = view_of(next->first);
    if (std::tie(made.topic, made.partition, made.offset) != std::tie(origin.topic, origin.partition, origin.offset))
      break;
    if (made.branch.starts_with(origin.branch)) fence.unfinished.insert(*next);
  }
}

// How far this life alone has come.
EffectFence fence_of_life(const Plan& plan, const Approach& effect, const IdOfTopic& id_of, Remains& remains) {
  EffectFence fence{.pairs_at_once = effect.pairs_at_once};
  for (const std::string& topic : plan.source_topics()) {
    const std::string id = id_of(topic);
    fence.topics[topic] = {id, remains.offsets[{topic, id}]};
  }
  if (!effect.waits_for_watermark) return fence;
  if (!remains.watermarks.contains(effect.name)) {
    throw Error(fmt::format(
        "effect '{}' gets its records as the watermark moves, and '{}' has not run an effect of that name, so there is "
        "no telling which results have had it. Give it its old name; or reset with the program that last ran, and "
        "start this one with --effects-from now or beginning",
        effect.name, plan.app_id()));
  }
  fence.watermarks = remains.watermarks[effect.name];
  return fence;
}

// Where the plan no longer has the place of a record, that may have led to any effect.
void add_unfinished(const Approach& effect, const Remains& remains, const EffectFence& old, EffectFence& fence) {
  for (const auto& [origin, pending] : old.unfinished) {
    if (!fence.covers(view_of(origin), time_at(pending.acts_at), EffectFence::any_task))
      fence.unfinished[origin] = pending;
  }
  for (const auto& [place, records] : remains.unfinished) {
    if (effect.leads_here.contains(place) && !effect.leads_here.at(place)) continue;
    for (const Remains::Unfinished& record : records) {
      if (record.is_called && place == effect.name) continue;
      leave_unfinished(record, place == effect.name, old, fence);
      // The results of a store that has been renamed will have other origins.
      if (record.is_dead || effect.leads_here.contains(std::get<0>(record.origin))) continue;
      for (std::int64_t& watermark : fence.watermarks) watermark = std::min(watermark, millis(record.acts_at));
    }
  }
}

void extend_to(const EffectFence& old, EffectFence& fence) {
  for (auto& [name, topic] : fence.topics) {
    if (old.topics.contains(name)) raise_each(topic.offsets, old.topics.at(name).offsets);
  }
  if (fence.watermarks.empty() || old.watermarks.empty()) return;
  const bool same_tasks = old.watermarks.size() == fence.watermarks.size();
  raise_each(fence.watermarks,
             same_tasks ? old.watermarks : std::vector(fence.watermarks.size(), std::ranges::min(old.watermarks)));
}

}  // namespace

EffectFences fitted_to(const Plan& plan, const IdOfTopic& id_of, EffectFences fences) {
  EffectFences fitted;
  for (const std::size_t node : plan.effects()) {
    const Approach effect(plan, node);
    const auto found = fences.find(effect.name);
    if (found == fences.end() || (effect.waits_for_watermark && found->second.watermarks.empty())) continue;
    EffectFence& fence = fitted[effect.name] = std::move(found->second);
    fence.pairs_at_once = effect.pairs_at_once;
    for (const std::string& topic : plan.source_topics()) {
      if (const std::string id = id_of(topic); fence.topics[topic].id != id) fence.topics[topic] = {id};
    }
  }
  return fitted;
}

EffectFences fences_at(const Plan& plan, const std::map<std::string, EffectFence::Topic>& offsets,
                       std::optional<Time> time) {
  EffectFences fences;
  for (const std::size_t node : plan.effects()) {
    const Approach effect(plan, node);
    EffectFence& fence = fences[effect.name];
    fence.topics.insert(offsets.begin(), offsets.end());
    if (!effect.waits_for_watermark) continue;
    if (!time) {
      throw Error(
          fmt::format("effect '{}' gets its records as the watermark moves, so a consumer group's offsets do not tell "
                      "which results have had it. Use --effects-from now or beginning",
                      effect.name));
    }
    fence.watermarks = {millis(*time)};
  }
  return fences;
}

EffectFences fences_around_handled(const Plan& plan, const IdOfTopic& id_of, const ReadWhole& read,
                                   EffectFences earlier) {
  Remains remains(plan, read);
  if (!remains.has_run) return earlier;
  remains.read_dead_letters(id_of);
  EffectFences fences;
  for (const std::size_t node : plan.effects()) {
    const Approach effect(plan, node);
    EffectFence& fence = fences[effect.name] = fence_of_life(plan, effect, id_of, remains);
    add_unfinished(effect, remains, earlier[effect.name], fence);
    extend_to(earlier[effect.name], fence);
  }
  return fences;
}

}  // namespace millrace::detail
