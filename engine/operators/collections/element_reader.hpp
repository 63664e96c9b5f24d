#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <boost/hana/define_struct.hpp>

#include <millrace/engine/operators/collections/collection.hpp>
#include <millrace/state/part_reader.hpp>

namespace millrace::detail {

/// Stands for the elements that have been spilled from one accumulator.
struct Spill {
  BOOST_HANA_DEFINE_STRUCT(Spill, (std::int64_t, id),
                           // The number of elements of each collection.
                           (std::vector<std::int64_t>, sizes));
};

/// An accumulator has more than one spill if it was merged from accumulators that each had a spill.
using Spills = std::vector<Spill>;

/// Reads the entries of an `ElementStore`, either for its operator or for a query.
class ElementReader {
 public:
  static constexpr char owners_part = 'O';
  static constexpr char sets_part = 'V';
  static constexpr char lists_part = 'L';

  /// The collections must outlive the reader.
  ElementReader(const Collections& collections, Store& owners, Store& sets, Store& lists);
  ElementReader(const Collections& collections, const Snapshot& snapshot, std::string_view store);

  /// Returns the common prefix of the keys of one collection's elements.
  [[nodiscard]] static std::string prefix_of(std::int64_t spill, std::size_t collection);

  /// Adds to `spills` those of the accumulator that is stored under this key.
  void find(std::string_view owner, Spills& spills) const;

  /// Makes the accumulator ready to give its result. Lists get their spilled elements back, and sets get their counts.
  void complete(std::span<const Spill> spills, void* accumulator) const;

  /// Merges the chunks of one spilled list into `list`.
  void read_list(const Spill& spill, std::size_t collection, void* list) const;

  /// Calls `visit` with accumulators that together hold all the spilled elements, and nothing else.
  void for_each_chunk(std::span<const Spill> spills, const ObjectType& accumulators, Callback<void*> visit) const;

 private:
  [[nodiscard]] std::int64_t count_others(std::span<const Spill> spills, std::size_t collection, const void* set) const;
  [[nodiscard]] std::int64_t count_union(std::span<const Spill> spills, std::size_t collection,
                                         std::vector<std::string> known) const;

  const Collections& collections_;
  PartReader owners_;
  PartReader sets_;
  PartReader lists_;
};

}  // namespace millrace::detail
