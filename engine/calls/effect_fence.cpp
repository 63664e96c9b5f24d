#include <millrace/engine/calls/effect_fence.hpp>

#include <algorithm>

namespace millrace::detail {

// The branch of a window's or a timer's result starts with a key, and cannot be taken apart.
std::vector<OwnedOrigin> EffectFence::parts_of(const Origin& origin) const {
  std::vector parts{owned(origin)};
  for (std::size_t next = 0; next < parts.size(); ++next) {
    if (!topics.contains(std::get<0>(parts[next]))) continue;
    std::ranges::move(partners_in(std::get<3>(parts[next])), std::back_inserter(parts));
  }
  return parts;
}

bool EffectFence::was_read(const OwnedOrigin& part) const {
  const Origin origin = view_of(part);
  const auto topic = topics.find(origin.topic);
  if (topic == topics.end()) return !watermarks.empty();
  const std::vector<std::int64_t>& offsets = topic->second.offsets;
  return origin.partition < std::ssize(offsets) && origin.offset < offsets[origin.partition];
}

const EffectFence::Pending* EffectFence::find_unfinished(OwnedOrigin part) const {
  for (std::string& branch = std::get<3>(part); !unfinished.contains(part); branch.pop_back()) {
    if (branch.empty()) return nullptr;
  }
  return &unfinished.at(part);
}

bool EffectFence::covers(const Origin& origin, Time acts_at, std::int32_t task) const {
  const std::vector<OwnedOrigin> parts = parts_of(origin);
  const bool waits = !watermarks.empty() && (!pairs_at_once || parts.size() == 1);
  if (waits && millis(acts_at) >= (task < std::ssize(watermarks) ? watermarks[task] : std::ranges::min(watermarks)))
    return false;
  return std::ranges::all_of(parts, [this](const OwnedOrigin& part) { return was_read(part); });
}

EffectFence::Verdict EffectFence::judge(const RecordInfo& info, std::int32_t task) const {
  if (!covers(info.origin, std::max(info.time, info.watermark), task)) return Verdict::fires;
  Verdict verdict = Verdict::handled;
  if (unfinished.empty()) return verdict;
  for (OwnedOrigin& part : parts_of(info.origin)) {
    const Pending* pending = find_unfinished(std::move(part));
    if (pending == nullptr) continue;
    if (pending->is_dead) return Verdict::dead;
    verdict = Verdict::fires;
  }
  return verdict;
}

}  // namespace millrace::detail
