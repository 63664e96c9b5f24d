#pragma once

#include <algorithm>
#include <vector>

#include <millrace/codec/reflect/descriptor.hpp>

namespace millrace::detail {

/// Returns `type` and all the types within it. Each appears once, and outer types come first.
[[nodiscard]] inline std::vector<const Type*> nested_types(const Type& type) {
  std::vector<const Type*> types{&type};
  const auto add = [&](const Type* part) {
    if (part != nullptr && std::ranges::count(types, part) == 0) types.push_back(part);
  };
  for (std::size_t next = 0; next < types.size();) {
    const Type& each = *types[next++];
    add(each.key);
    add(each.element);
    if (!each.has_layout()) continue;
    for (const Field& field : each.layout().fields) add(field.type);
  }
  return types;
}

}  // namespace millrace::detail
