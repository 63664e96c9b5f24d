#pragma once

#include <cstdint>
#include <variant>

namespace millrace {

/// A number that stays exact for as long as it is an integer. In JSON it is a plain number.
using Number = std::variant<std::int64_t, double>;

}  // namespace millrace
