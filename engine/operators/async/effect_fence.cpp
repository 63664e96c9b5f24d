#include <millrace/engine/operators/async/effect_fence.hpp>

#include <algorithm>
#include <optional>

#include <millrace/engine/operators/async/effect_upstream.hpp>

namespace millrace::detail {
namespace {

// Looks up one record in one generation.
class RecordInGeneration {
 public:
  using Verdict = EffectFence::Verdict;

  RecordInGeneration(const EffectFence::Generation& generation, const Candidate& candidate)
      : generation_(generation), candidate_(candidate) {}

  // Returns nothing if, in this generation, the record neither reached the effect nor became a dead letter.
  [[nodiscard]] std::optional<Verdict> verdict(std::int32_t task, std::int32_t tasks) const {
    if (has_fired()) return Verdict::handled;
    // A pair has been handled if both its records have.
    const bool covered = (!candidate_.made_by_watermark || is_behind_watermark(task, tasks)) &&
                         std::ranges::all_of(candidate_.parts, [this](const auto& part) { return was_read(part); });
    std::optional<Verdict> found = covered ? std::optional(Verdict::handled) : std::nullopt;
    for (const OwnedOrigin& part : candidate_.parts) {
      const EffectFence::Pending* pending = find_unfinished(part);
      if (pending == nullptr || (!covered && !pending->is_at_effect)) continue;
      if (pending->is_dead) return Verdict::dead;
      if (found != Verdict::fires) found = pending->is_at_effect ? std::optional(Verdict::fires) : std::nullopt;
    }
    return found;
  }

 private:
  [[nodiscard]] bool is_result(const OwnedOrigin& part) const {
    return !generation_.topics.contains(std::get<0>(part));
  }

  [[nodiscard]] static OwnedOrigin of_any_store(OwnedOrigin part) {
    std::get<0>(part) = EffectFence::any_store;
    return part;
  }

  [[nodiscard]] bool has_fired() const {
    const OwnedOrigin& origin = candidate_.parts.front();
    return generation_.fired.contains(origin) ||
           (is_result(origin) && generation_.fired.contains(of_any_store(origin)));
  }

  [[nodiscard]] bool is_behind_watermark(std::int32_t task, std::int32_t tasks) const {
    const std::vector<std::int64_t>& watermarks = generation_.watermarks;
    if (watermarks.empty()) return false;
    // If the number of tasks has changed, it is unknown which task had the record, so the lowest watermark counts.
    return millis(candidate_.effective_time) <
           (std::ssize(watermarks) == tasks ? watermarks[task] : std::ranges::min(watermarks));
  }

  [[nodiscard]] bool was_read(const OwnedOrigin& part) const {
    if (is_result(part)) return true;
    const Origin origin = view_of(part);
    const std::vector<std::int64_t>& offsets = generation_.topics.find(origin.topic)->second.offsets;
    return origin.partition < std::ssize(offsets) && origin.offset < offsets[origin.partition];
  }

  [[nodiscard]] const EffectFence::Pending* find_unfinished(const OwnedOrigin& part) const {
    if (generation_.unfinished.empty()) return nullptr;
    const EffectFence::Pending* pending = find_maker_of(part);
    return pending == nullptr && is_result(part) ? find_maker_of(of_any_store(part)) : pending;
  }

  // Finds the unfinished record that is `part` itself, or from which `part` was derived.
  [[nodiscard]] const EffectFence::Pending* find_maker_of(OwnedOrigin part) const {
    for (std::string& branch = std::get<3>(part); !generation_.unfinished.contains(part); branch.pop_back()) {
      if (branch.empty()) return nullptr;
    }
    return &generation_.unfinished.at(part);
  }

  const EffectFence::Generation& generation_;
  const Candidate& candidate_;
};

}  // namespace

// A record that any generation has handled stays handled. Otherwise the latest generation that has a verdict decides.
EffectFence::Verdict EffectFence::judge(const Candidate& candidate, std::int32_t task, std::int32_t tasks) const {
  std::optional<Verdict> latest;
  for (const Generation& generation : generations) {
    const std::optional<Verdict> verdict = RecordInGeneration(generation, candidate).verdict(task, tasks);
    if (verdict == Verdict::handled) return Verdict::handled;
    if (!latest) latest = verdict;
  }
  return latest.value_or(Verdict::fires);
}

}  // namespace millrace::detail
