#pragma once

#include <millrace/engine/transfer/state_layout.hpp>

namespace millrace::detail {

/// Moves the parts of an `ElementStore` whose owners' keys start with a record's key.
[[nodiscard]] PartRules element_parts();

}  // namespace millrace::detail
