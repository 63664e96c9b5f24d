#include <millrace/engine/operators/collections/collection.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/codec/reflect/values.hpp>

namespace millrace::detail {

bool compares_as_bytes(const Type& type) {
  switch (type.kind) {
    case Kind::record:
    case Kind::json:
    case Kind::custom:
    case Kind::set:
    case Kind::map:
      return false;
    case Kind::optional:
    case Kind::list:
      return compares_as_bytes(*type.element);
    case Kind::tuple:
    case Kind::variant:
      return std::ranges::all_of(type.layout().fields,
                                 [](const Field& field) { return compares_as_bytes(*field.type); });
    default:
      return true;
  }
}

void add_element_kinds(const Collections& collections, StoredKinds& kinds) {
  for (int number = 1; const Collection& collection : collections) {
    if (collection.is_set())
      kinds[fmt::format("[values of count_distinct {}]", number++)] = signature(*collection.type().element);
  }
}

std::vector<std::int64_t> spilled_counts(const Collections& collections, const void* accumulator) {
  std::vector<std::int64_t> counts;
  for (const Collection& collection : collections) {
    if (collection.is_set()) counts.push_back(collection.spilled_count(collection.in(const_cast<void*>(accumulator))));
  }
  if (std::ranges::count(counts, 0) == std::ssize(counts)) counts.clear();
  return counts;
}

void set_spilled_counts(const Collections& collections, std::span<const std::int64_t> counts, void* accumulator) {
  for (std::size_t next = 0; const Collection& collection : collections) {
    if (collection.is_set())
      collection.spilled_count(collection.in(accumulator)) = next < counts.size() ? counts[next++] : 0;
  }
}

bool has_more_elements_than(std::size_t most, const Collections& collections, const void* accumulator) {
  return std::ranges::any_of(collections, [&](const Collection& each) { return each.size_in(accumulator) > most; });
}

}  // namespace millrace::detail
