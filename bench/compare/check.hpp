#pragma once

#include <string_view>

#include "model.hpp"

namespace compare {

/// Ticks an engine's results off against the model's, and throws at the first that is unknown, wrong or doubled.
class Check {
 public:
  explicit Check(Results expected) : awaited_(std::move(expected)) {}

  void take(std::string_view key, std::string_view value);

  [[nodiscard]] bool complete() const { return awaited_.empty(); }

  /// Throws if any result has not come.
  void require_complete() const;

 private:
  Results awaited_;
  Results seen_;
};

}  // namespace compare
