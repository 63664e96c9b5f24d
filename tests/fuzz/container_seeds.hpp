#pragma once

#include "fuzz/target.hpp"

namespace fuzz {

/// Returns Avro container files of two blocks each, one file for each combination of compression and sample schema.
[[nodiscard]] Seeds container_seeds();

}  // namespace fuzz
