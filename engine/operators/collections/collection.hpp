#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include <millrace/codec/binary/stored.hpp>
#include <millrace/state/object_type.hpp>

namespace millrace::detail {

/// Describes a set or a list within an accumulator, which grows with the input. Once it is large, its elements are
/// *spilled*: they leave the accumulator, and get entries of their own in an `ElementStore`.
struct Collection {
  [[nodiscard]] bool is_set() const { return spilled_count != nullptr; }
  [[nodiscard]] const Type& type() const { return objects->layout(); }
  [[nodiscard]] void* in(void* accumulator) const { return static_cast<char*>(accumulator) + offset; }
  [[nodiscard]] const void* in(const void* accumulator) const { return static_cast<const char*>(accumulator) + offset; }
  [[nodiscard]] std::size_t size_in(const void* accumulator) const { return type().collection->size(in(accumulator)); }

  /// The type of the set or the list.
  const ObjectType* objects = nullptr;
  std::size_t offset = 0;
  /// Only a set has this function. The aggregate needs only the set's size, so spilled elements are never loaded again.
  /// They are counted in a member of the set, which this function returns. That member is not stored.
  std::int64_t& (*spilled_count)(void* set) = nullptr;
  /// Only a list has this function. It adds the elements of one list to another.
  std::function<void(void* list, const void* other)> merge;
  /// If `merge` keeps only the best elements, this is how many. Otherwise it is 0.
  std::size_t most_kept = 0;
};

using Collections = std::vector<Collection>;

/// Whether values of this type are equivalent under `<` exactly if their ordered bytes are equal. Only such elements
/// can be spilled from a set. A struct does not qualify, because its `<` may ignore a member.
[[nodiscard]] bool compares_as_bytes(const Type& type);

/// A set's spilled elements are stored as keys are, so their type cannot change. This notes those types in `kinds`.
void add_element_kinds(const Collections& collections, StoredKinds& kinds);

/// Returns the `spilled_count` of each set, or an empty list if they are all 0.
[[nodiscard]] std::vector<std::int64_t> spilled_counts(const Collections& collections, const void* accumulator);
/// Does the reverse of `spilled_counts`.
void set_spilled_counts(const Collections& collections, std::span<const std::int64_t> counts, void* accumulator);

/// Whether any of the accumulator's collections has more than this many elements in it.
[[nodiscard]] bool has_more_elements_than(std::size_t most, const Collections& collections, const void* accumulator);

struct CollectionSettings {
  /// A collection is spilled once it has more elements than this. A list is spilled in chunks of this size.
  std::size_t most_inline = 256;
};

}  // namespace millrace::detail
