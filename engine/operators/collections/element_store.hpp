#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/operators/collections/element_reader.hpp>

namespace millrace::detail {

/// A commit writes each accumulator that has changed, and an accumulator must fit in memory. Neither suits a set or a
/// list of millions. So this class takes the elements out of large collections. Each element of a set gets an entry,
/// and so does each chunk of a list. A commit then writes only the new ones, and the others may stay on disk.
///
/// An accumulator's *owner* is the key under which the operator stores it.
class ElementStore {
 public:
  /// Returns null if there are no collections. The type and the collections must outlive the store.
  [[nodiscard]] static std::unique_ptr<ElementStore> where_needed(TaskContext& context, const std::string& name,
                                                                  const ObjectType& accumulators,
                                                                  const Collections& collections);

  ElementStore(TaskContext& context, const std::string& name, const ObjectType& accumulators,
               const Collections& collections);

  /// Call this after each change to a stored accumulator. It spills the collections that have become large.
  void after_change(Entry& owner) {
    if (has_more_elements_than(most_inline_, collections_, owner.object())) spill(owner, most_inline_);
  }
  /// Like `after_change`, for an accumulator whose result is needed after each change. A set that has been spilled
  /// before keeps no elements, since each would be looked up for every result.
  void after_change_with_result(Entry& owner);

  /// Adds the owner's spills to `spills`.
  void find(std::string_view owner, Spills& spills);

  /// These return an accumulator from which the result can be computed. It is valid until the next call of
  /// `whole` or `erase_dropped`.
  [[nodiscard]] const void* whole(const Spills& spills, const void* accumulator);
  [[nodiscard]] const void* whole(Entry& owner);

  /// Calls `visit` with accumulators that together hold all the owner's spilled elements, and nothing else.
  void for_each_chunk(std::string_view owner, Callback<void*> visit);

  /// Call this when one accumulator has been merged into another, and is then erased.
  void move(std::string_view from, std::string_view to);
  /// Call this when an accumulator is erased. Its elements are erased later, by `erase_dropped`.
  void drop(std::string_view owner);
  /// Returns whether work is left.
  bool erase_dropped(std::size_t& effort);
  /// Returns the value for `Operator::due_at`.
  [[nodiscard]] Time due_at() const { return may_have_dropped_ ? time_before_all : time_after_all; }

 private:
  void spill(Entry& owner, std::size_t most_kept_inline);
  void spill_set(Spill& spill, std::size_t collection, const void* set);
  void spill_list(Spill& spill, std::size_t collection, const void* list);
  void prune_list(Spill& spill, std::size_t collection);
  bool erase_elements(Store& part, std::string_view id, std::size_t& effort);

  const Collections& collections_;
  std::size_t most_inline_;
  Store& owners_;
  Store& sets_;
  Store& lists_;
  Store& dropped_;
  Store& next_id_;
  ElementReader reader_;
  const ObjectType& accumulators_;
  /// The last result of `whole`. It may be large, so `erase_dropped` frees it.
  Scratch whole_;
  bool has_whole_ = false;
  bool may_have_dropped_ = true;
  /// The key in `sets_` or `lists_` at which `erase_dropped` stopped. Starting earlier would mean skipping deletes.
  std::string erased_to_;
  const Store* erased_in_ = nullptr;
  std::string key_;
};

}  // namespace millrace::detail
