#include "check.hpp"

#include <stdexcept>

#include <fmt/format.h>

namespace compare {

void Check::take(std::string_view key, std::string_view value) {
  const std::string name(key);
  auto expected = awaited_.extract(name);
  if (!expected) {
    const auto* fault = seen_.contains(name) ? "came twice" : "is not in the model";
    throw std::runtime_error(fmt::format("the result {} {}: {}", key, fault, value));
  }
  if (expected.mapped() != value) {
    throw std::runtime_error(fmt::format("the result {} is {}, but should be {}", key, value, expected.mapped()));
  }
  seen_.insert(std::move(expected));
}

void Check::require_complete() const {
  if (complete()) return;
  throw std::runtime_error(fmt::format("{} of {} results never came, such as {}", awaited_.size(),
                                       awaited_.size() + seen_.size(), awaited_.begin()->first));
}

}  // namespace compare
