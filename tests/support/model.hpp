#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "support/harness.hpp"

/// A model of windowed sums by key, which states the rules of windows as simply as possible. The partitions may be read
/// in any order.
class Model {
 public:
  Model(const mr::Window& window, mr::detail::Emit emit, std::int64_t max_delay, std::int32_t partitions)
      : shape_(window.shape()), emit_(emit), max_delay_(max_delay), watermarks_(partitions, -endless) {}

  void add(std::int32_t partition, const std::string& key, std::int64_t time, std::int64_t amount) {
    const std::int64_t record_watermark = watermarks_[partition];
    const bool taken = shape_.is_session ? add_to_session(key, time, amount, record_watermark)
                                         : add_to_windows(key, time, amount, record_watermark);
    if (!taken) late.push_back(key + "@" + std::to_string(time));
    watermarks_[partition] = std::max(record_watermark, time - max_delay_);
    fire();
  }

  void end() {
    std::ranges::fill(watermarks_, endless);
    fire();
  }

  /// Every output so far. The results that are not final are exact only for one partition with a commit after each
  /// record.
  Lines results;
  Lines late;

 private:
  static constexpr std::int64_t endless = std::numeric_limits<std::int32_t>::max();

  struct Open {
    std::string key;
    std::int64_t start = 0;
    std::int64_t end = 0;
    std::int64_t sum = 0;
    bool shown = false;
  };

  [[nodiscard]] std::int64_t watermark() const { return std::ranges::min(watermarks_); }

  [[nodiscard]] bool past(const Open& window, mr::Duration margin) const {
    return shape_.is_session ? watermark() > window.end + (shape_.gap + margin).count()
                             : watermark() >= window.end + margin.count();
  }

  void show(Open& window, bool final) {
    results.push_back(spell(window.key, window.start, window.end, final, std::to_string(window.sum)));
    window.shown = true;
  }

  void changed(Open& window) {
    if (emit_ == mr::detail::Emit::updates || (emit_ == mr::detail::Emit::on_time && past(window, 0ms)))
      show(window, false);
  }

  bool add_to_windows(const std::string& key, std::int64_t time, std::int64_t amount, std::int64_t record_watermark) {
    bool taken = false;
    for (std::int64_t start = time - shape_.size.count() + 1; start <= time; ++start) {
      const std::int64_t end = start + shape_.size.count();
      if ((start - shape_.offset.count()) % shape_.hop.count() != 0 ||
          end + shape_.lateness.count() <= record_watermark)
        continue;
      auto window =
          std::ranges::find_if(open_, [&](const Open& open) { return open.key == key && open.start == start; });
      if (window == open_.end()) window = open_.insert(window, {key, start, end});
      window->sum += amount;
      changed(*window);
      taken = true;
    }
    return taken;
  }

  bool add_to_session(const std::string& key, std::int64_t time, std::int64_t amount, std::int64_t record_watermark) {
    if (time + shape_.lateness.count() < record_watermark) return false;
    const auto near = [&](const Open& open) {
      return open.key == key && time >= open.start - shape_.gap.count() && time <= open.end + shape_.gap.count();
    };
    Open joined{key, time, time, amount};
    for (const Open& open : open_) {
      if (near(open))
        joined = {key, std::min(joined.start, open.start), std::max(joined.end, open.end), joined.sum + open.sum};
    }
    for (const Open& open : open_) {
      if (near(open) && open.shown && (open.start != joined.start || open.end != joined.end)) {
        results.push_back(key + "@" + std::to_string(open.start) + " gone");
      }
    }
    std::erase_if(open_, near);
    changed(open_.emplace_back(joined));
    return true;
  }

  void fire() {
    for (Open& window : open_) {
      if (past(window, shape_.lateness)) {
        show(window, true);
      } else if (emit_ == mr::detail::Emit::on_time && past(window, 0ms) && !window.shown) {
        show(window, false);
      }
    }
    std::erase_if(open_, [&](const Open& window) { return past(window, shape_.lateness); });
  }

  mr::detail::WindowShape shape_;
  mr::detail::Emit emit_;
  std::int64_t max_delay_;
  std::vector<std::int64_t> watermarks_;
  std::vector<Open> open_;
};
