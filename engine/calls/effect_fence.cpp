#include <millrace/engine/calls/effect_fence.hpp>

#include <algorithm>

namespace millrace::detail {

bool EffectFence::covers(const Origin& origin, Time acts_at, std::int32_t task) const {
  if (!watermarks.empty() &&
      millis(acts_at) >= (task < std::ssize(watermarks) ? watermarks[task] : std::ranges::min(watermarks))) {
    return false;
  }
  const auto topic = topics.find(origin.topic);
  if (topic == topics.end()) return !watermarks.empty();
  const std::vector<std::int64_t>& offsets = topic->second.offsets;
  return origin.partition < std::ssize(offsets) && origin.offset < offsets[origin.partition];
}

bool EffectFence::holds_back(const RecordInfo& info, std::int32_t task) const {
  const Origin& origin = info.origin;
  if (!covers(origin, std::max(info.time, info.watermark), task)) return false;
  if (unfinished.empty()) return true;
  Place place{origin.topic, origin.partition, origin.offset, origin.branch};
  for (std::string& branch = std::get<3>(place); !unfinished.contains(place); branch.pop_back()) {
    if (branch.empty()) return true;
  }
  return false;
}

}  // namespace millrace::detail
