#pragma once

#include <algorithm>
#include <cstddef>

#include <millrace/core/time.hpp>

namespace millrace::detail {

/// Decides how much work to do in one step. A commit cannot happen within a step, so a step with many slow callbacks
/// could make every transaction time out. A live run therefore starts with one unit of work, and does more for as long
/// as the steps stay short.
class AdaptiveBatchSize {
 public:
  AdaptiveBatchSize(std::size_t most, bool live) : most_(most), amount_(live ? 1 : most) {}

  [[nodiscard]] std::size_t amount() const { return amount_; }
  void adapt(Duration took) { amount_ = std::clamp<std::size_t>(took > longest ? amount_ / 2 : amount_ * 2, 1, most_); }

 private:
  static constexpr Duration longest{100};

  std::size_t most_;
  std::size_t amount_;
};

}  // namespace millrace::detail
