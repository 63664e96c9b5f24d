#pragma once

#include <algorithm>
#include <cstddef>

#include <millrace/core/time.hpp>

namespace millrace::detail {

/// Decides how much work to do in one step. A commit cannot happen within a step, so a step with many slow callbacks
/// could make every transaction time out. A live run therefore starts with one unit of work, and does more for as long
/// as the steps stay short. A replay always does the most, because the size of its steps decides the order of its work.
class AdaptiveBatchSize {
 public:
  AdaptiveBatchSize(std::size_t most, bool live) : least_(live ? 1 : most), most_(most), amount_(least_) {}

  [[nodiscard]] std::size_t amount() const { return amount_; }
  void adapt(Duration took) { amount_ = std::clamp(took > longest ? amount_ / 2 : amount_ * 2, least_, most_); }

 private:
  static constexpr Duration longest{100};

  std::size_t least_;
  std::size_t most_;
  std::size_t amount_;
};

}  // namespace millrace::detail
