#include <millrace/engine/metrics/trend.hpp>

#include <algorithm>
#include <utility>

namespace millrace::detail {
namespace {

constexpr std::size_t longest_followed_key = 200;
constexpr std::size_t longest_followed_value = 1024;

std::int64_t floor_to(std::int64_t time, std::int64_t step) { return time - (time % step + step) % step; }

}  // namespace

void Trend::add(Time time, std::string_view key, std::optional<std::string_view> value) {
  if (!within_limit(time)) return;
  if (current_ == nullptr || millis(time) < start_ || millis(time) - start_ >= step_) {
    if (!points_.contains(floor_to(millis(time), step_))) make_room();
    start_ = floor_to(millis(time), step_);
    current_ = &points_[start_];
  }
  ++current_->count;
  if (!value || value->size() > longest_followed_value || key.size() > longest_followed_key) return;
  auto* slot = std::ranges::find_if(followed_, [&](const auto& each) { return each && each->key == key; });
  if (slot == followed_.end()) slot = std::ranges::find_if(followed_, [](const auto& each) { return !each; });
  if (slot == followed_.end()) return;
  if (!*slot) *slot = Followed{std::string(key), start_};
  (*slot)->newest = std::max((*slot)->newest, start_);
  current_->values[slot - followed_.begin()] = *value;
}

void Trend::make_room() {
  if (points_.size() < most_points) return;
  if (keeps_ == Keeps::latest) {
    for (std::optional<Followed>& slot : followed_) {
      if (slot && slot->newest == points_.begin()->first) slot.reset();
    }
    points_.erase(points_.begin());
    return;
  }
  while (points_.size() >= most_points) {
    step_ *= 2;
    for (auto& [start, point] : std::exchange(points_, {})) {
      Point& wider = points_[floor_to(start, step_)];
      wider.count += point.count;
      for (std::size_t slot = 0; slot < most_keys; ++slot) {
        if (point.values[slot]) wider.values[slot] = std::move(point.values[slot]);
      }
    }
  }
}

TrendReport Trend::report(const std::string& topic) const {
  TrendReport report{.topic = topic, .step_ms = step_};
  for (const std::optional<Followed>& slot : followed_)
    report.keys.push_back(slot ? std::optional(slot->key) : std::nullopt);
  for (const auto& [start, point] : points_)
    report.points.push_back({time_at(start), point.count, {point.values.begin(), point.values.end()}});
  return report;
}

}  // namespace millrace::detail
