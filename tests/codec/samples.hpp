#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "codec/everything.hpp"

using Catch::Matchers::ContainsSubstring;

namespace samples {

/// The message of the `BadRecord` that `action` throws.
template <class Action>
std::string fault_of(const Action& action) {
  try {
    action();
  } catch (const mr::BadRecord& fault) {
    return fault.what();
  }
  return "accepted";
}

template <class T>
std::string fault_in(std::string_view json) {
  return fault_of([&] { read<T>(json); });
}

}  // namespace samples
