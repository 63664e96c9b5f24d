#include <millrace/engine/operators/collections/element_reader.hpp>

#include <algorithm>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/core/thread_progress.hpp>
#include <millrace/engine/graph/stored_value.hpp>
#include <millrace/engine/operators/segments/key_merge.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {
namespace {

constexpr std::size_t elements_between_beats = 4096;
constexpr std::size_t set_chunk_elements = 256;

// Its keys are the elements of one spilled set, without their prefix.
struct ElementCursor {
  [[nodiscard]] bool valid() const { return entries.valid(); }
  [[nodiscard]] std::string_view key() const { return entries.key().substr(prefix_size); }
  void next() { entries.next(); }

  PartReader::Cursor entries;
  std::size_t prefix_size = 0;
};

}  // namespace

ElementReader::ElementReader(const Collections& collections, Store& owners, Store& sets, Store& lists)
    : collections_(collections), owners_(owners), sets_(sets), lists_(lists) {}

ElementReader::ElementReader(const Collections& collections, const Snapshot& snapshot, std::string_view store)
    : collections_(collections),
      owners_(snapshot, TaskState::prefix_of(store, owners_part)),
      sets_(snapshot, TaskState::prefix_of(store, sets_part)),
      lists_(snapshot, TaskState::prefix_of(store, lists_part)) {}

std::string ElementReader::prefix_of(std::int64_t spill, std::size_t collection) {
  std::string prefix;
  wire::append_sortable(spill, prefix);
  wire::append_varint(collection, prefix);
  return prefix;
}

void ElementReader::find(std::string_view owner, Spills& spills) const {
  const std::optional<std::string> value = collections_.empty() ? std::nullopt : owners_.get(owner);
  if (!value) return;
  Spills own;
  read_stored(type_of<Spills>(), StoredValue(*value).object, &own);
  spills.insert(spills.end(), own.begin(), own.end());
}

void ElementReader::complete(std::span<const Spill> spills, void* accumulator) const {
  for (std::size_t index = 0; index < collections_.size(); ++index) {
    const Collection& collection = collections_[index];
    void* own = collection.in(accumulator);
    if (collection.is_set()) {
      collection.spilled_count(own) = count_others(spills, index, own);
    } else {
      for (const Spill& spill : spills) read_list(spill, index, own);
    }
  }
}

// A merge into a list of the best elements passes over that whole list. So its chunks are first joined into one.
void ElementReader::read_list(const Spill& spill, std::size_t collection, void* list) const {
  const Collection& described = collections_[collection];
  const Type& type = described.type();
  const Scratch chunk(*described.objects);
  const Scratch joined(*described.objects);
  std::size_t count = 0;
  const auto join = [&](const void* /*key*/, const void* element) {
    type.collection->put(joined.get(), count++,
                         [&](void* /*key*/, void* copy) { type.element->assign(copy, element); });
  };
  for (PartReader::Cursor cursor = lists_.scan(prefix_of(spill.id, collection)); cursor.valid(); cursor.next()) {
    read_stored(type, StoredValue(cursor.value()).text(), chunk.get());
    described.most_kept > 0 ? type.collection->for_each(chunk.get(), join) : described.merge(list, chunk.get());
    thread_progress.beat();
  }
  if (count > 0) described.merge(list, joined.get());
}

// Returns the number of distinct spilled elements that are not in `set` as well.
std::int64_t ElementReader::count_others(std::span<const Spill> spills, std::size_t collection, const void* set) const {
  if (spills.empty()) return 0;
  const Type& type = collections_[collection].type();
  std::vector<std::string> own;
  type.collection->for_each(set, [&](const void* /*key*/, const void* element) {
    append_ordered(*type.element, element, own.emplace_back());
  });
  const std::int64_t own_count = std::ssize(own);
  if (spills.size() > 1) return count_union(spills, collection, std::move(own)) - own_count;
  const std::string prefix = prefix_of(spills.front().id, collection);
  const auto is_spilled = [&](const std::string& element) { return sets_.get(prefix + element).has_value(); };
  return spills.front().sizes.at(collection) - std::ranges::count_if(own, is_spilled);
}

// Merges the sorted elements of all the spills with the `known` ones, and counts each value once.
std::int64_t ElementReader::count_union(std::span<const Spill> spills, std::size_t collection,
                                        std::vector<std::string> known) const {
  std::ranges::sort(known);
  const std::size_t prefix_size = prefix_of(0, collection).size();
  std::vector<ElementCursor> cursors;
  cursors.reserve(spills.size());
  for (const Spill& spill : spills) cursors.push_back({sets_.scan(prefix_of(spill.id, collection)), prefix_size});

  std::int64_t count = std::ssize(known);
  std::size_t read = 0;
  for (KeyMerge<ElementCursor> elements(cursors); elements.valid(); elements.next()) {
    count += std::ranges::binary_search(known, elements.key(), std::less()) ? 0 : 1;
    if (++read % elements_between_beats == 0) thread_progress.beat();
  }
  return count;
}

void ElementReader::for_each_chunk(std::span<const Spill> spills, const ObjectType& accumulators,
                                   Callback<void*> visit) const {
  Scratch chunk(accumulators);
  for (const Spill& spill : spills) {
    for (std::size_t index = 0; index < collections_.size(); ++index) {
      const Collection& collection = collections_[index];
      const Type& type = collection.type();
      const std::string prefix = prefix_of(spill.id, index);
      for (PartReader::Cursor cursor = (collection.is_set() ? sets_ : lists_).scan(prefix); cursor.valid();) {
        void* own = collection.in(chunk.reset());
        if (collection.is_set()) {
          for (std::size_t count = 0; count < set_chunk_elements && cursor.valid(); ++count, cursor.next()) {
            type.collection->put(own, count, [&](void* /*key*/, void* element) {
              read_ordered(*type.element, cursor.key().substr(prefix.size()), element);
            });
          }
        } else {
          read_stored(type, StoredValue(cursor.value()).text(), own);
          cursor.next();
        }
        visit(chunk.get());
      }
    }
  }
}

}  // namespace millrace::detail
