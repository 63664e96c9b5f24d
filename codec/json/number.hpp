#pragma once

#include <cstdint>
#include <variant>

namespace millrace {

/// A number that may be an integer or a double. Integers are kept exact. In JSON it is a plain number.
using Number = std::variant<std::int64_t, double>;

}  // namespace millrace
