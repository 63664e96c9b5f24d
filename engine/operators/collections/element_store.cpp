// The parts of the store, besides the operator's own. A spill's id is sortable, and a collection's index is a varint.
//
//   'O'  key: an owner; object: its `Spills`
//   'V'  key: a spill's id, a set's index, and an element's ordered bytes
//   'L'  key: a spill's id, a list's index, and the number of earlier elements, sortable; object: a string, a chunk of
//        the list in the stored format
//   'D'  key: the id of a spill whose elements are still to be erased
//   'I'  one entry, with an empty key; marks: the next id
#include <millrace/engine/operators/collections/element_store.hpp>

#include <algorithm>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/codec/binary/stored.hpp>
#include <millrace/engine/graph/stored_value.hpp>
#include <millrace/engine/operators/collections/element_layout.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {

std::unique_ptr<ElementStore> ElementStore::where_needed(TaskContext& context, const std::string& name,
                                                         const ObjectType& accumulators,
                                                         const Collections& collections) {
  return collections.empty() ? nullptr : std::make_unique<ElementStore>(context, name, accumulators, collections);
}

ElementStore::ElementStore(TaskContext& context, const std::string& name, const ObjectType& accumulators,
                           const Collections& collections)
    : collections_(collections),
      most_inline_(context.environment.settings.operators.of<CollectionSettings>().most_inline),
      owners_(context.state.open(name, ElementReader::owners_part, object_type<Spills>())),
      sets_(context.state.open(name, ElementReader::sets_part, object_type<std::monostate>())),
      lists_(context.state.open(name, ElementReader::lists_part, object_type<std::string>(), Store::Keep::cold)),
      dropped_(context.state.open(name, 'D', object_type<std::monostate>())),
      next_id_(context.state.open(name, 'I', object_type<std::monostate>())),
      reader_(collections, owners_, sets_, lists_),
      accumulators_(accumulators),
      whole_(accumulators) {}

void ElementStore::after_change_with_result(Entry& owner) {
  owners_.find(owner.key()) != nullptr ? spill(owner, 0) : after_change(owner);
}

// Spills the lists that have more than `most_inline_` elements, and the sets that have more than `most_kept_inline`.
void ElementStore::spill(Entry& owner, std::size_t most_kept_inline) {
  for (std::size_t index = 0; index < collections_.size(); ++index) {
    const Collection& collection = collections_[index];
    if (collection.size_in(owner.object()) <= (collection.is_set() ? most_kept_inline : most_inline_)) continue;
    auto& spills = owners_.update(owner.key()).as<Spills>();
    if (spills.empty())
      spills.push_back({next_id_.update("").marks[0]++, std::vector<std::int64_t>(collections_.size())});
    void* own = collection.in(owner.object());
    collection.is_set() ? spill_set(spills.front(), index, own) : spill_list(spills.front(), index, own);
    collection.type().collection->finish(own, 0);
    if (collection.most_kept > 0 && std::cmp_greater(spills.front().sizes[index] / 2, collection.most_kept))
      prune_list(spills.front(), index);
  }
}

void ElementStore::spill_set(Spill& spill, std::size_t collection, const void* set) {
  const Type& type = collections_[collection].type();
  key_ = ElementReader::prefix_of(spill.id, collection);
  const std::size_t prefix_size = key_.size();
  type.collection->for_each(set, [&](const void* /*key*/, const void* element) {
    key_.resize(prefix_size);
    append_ordered(*type.element, element, key_);
    if (sets_.find(key_) != nullptr) return;
    sets_.put(key_);
    ++spill.sizes[collection];
  });
}

void ElementStore::spill_list(Spill& spill, std::size_t collection, const void* list) {
  const Type& type = collections_[collection].type();
  const Scratch chunk(*collections_[collection].objects);
  std::size_t count = 0;
  const auto write_chunk = [&] {
    type.collection->finish(chunk.get(), count);
    key_ = ElementReader::prefix_of(spill.id, collection);
    wire::append_sortable(spill.sizes[collection], key_);
    auto& stored = lists_.put(key_).as<std::string>();
    stored.clear();
    append_stored(type, chunk.get(), stored);
    spill.sizes[collection] += static_cast<std::int64_t>(std::exchange(count, 0));
  };
  type.collection->for_each(list, [&](const void* /*key*/, const void* element) {
    type.collection->put(chunk.get(), count++, [&](void* /*key*/, void* copy) { type.element->assign(copy, element); });
    if (count > most_inline_) write_chunk();
  });
  if (count > 0) write_chunk();
}

// Replaces the chunks of a list of the best elements with only the best of them all.
void ElementStore::prune_list(Spill& spill, std::size_t collection) {
  const Scratch best(*collections_[collection].objects);
  reader_.read_list(spill, collection, best.get());
  const std::string prefix = ElementReader::prefix_of(spill.id, collection);
  lists_.erase_all(prefix);
  spill.sizes[collection] = 0;
  spill_list(spill, collection, best.get());
}

void ElementStore::find(std::string_view owner, Spills& spills) {
  if (Entry* entry = owners_.find(owner))
    spills.insert(spills.end(), entry->as<Spills>().begin(), entry->as<Spills>().end());
}

const void* ElementStore::whole(const Spills& spills, const void* accumulator) {
  if (spills.empty()) return accumulator;
  accumulators_.layout().assign(whole_.reset(), accumulator);
  has_whole_ = true;
  reader_.complete(spills, whole_.get());
  return whole_.get();
}

const void* ElementStore::whole(Entry& owner) {
  Entry* entry = owners_.find(owner.key());
  return entry != nullptr ? whole(entry->as<Spills>(), owner.object()) : owner.object();
}

void ElementStore::for_each_chunk(std::string_view owner, Callback<void*> visit) {
  Spills spills;
  reader_.find(owner, spills);
  reader_.for_each_chunk(spills, accumulators_, visit);
}

void ElementStore::move(std::string_view from, std::string_view to) {
  Entry* source = owners_.find(from);
  if (source == nullptr) return;
  auto& spills = owners_.update(to).as<Spills>();
  spills.insert(spills.end(), source->as<Spills>().begin(), source->as<Spills>().end());
  owners_.erase(*source);
}

void ElementStore::drop(std::string_view owner) {
  Entry* entry = owners_.find(owner);
  if (entry == nullptr) return;
  for (const Spill& spill : entry->as<Spills>()) {
    key_.clear();
    wire::append_sortable(spill.id, key_);
    dropped_.put(key_);
  }
  owners_.erase(*entry);
  may_have_dropped_ = true;
}

bool ElementStore::erase_dropped(std::size_t& effort) {
  if (std::exchange(has_whole_, false)) whole_.reset();
  if (!may_have_dropped_) return false;
  for (Store::Cursor cursor = dropped_.scan(""); cursor.entry() != nullptr; cursor.next()) {
    const std::string_view id = cursor.entry()->key();
    if (!erase_elements(lists_, id, effort) || !erase_elements(sets_, id, effort)) return true;
    dropped_.erase(*cursor.entry());
  }
  return may_have_dropped_ = false;
}

// Returns false if the effort ran out first.
bool ElementStore::erase_elements(Store& part, std::string_view id, std::size_t& effort) {
  const bool resumes = erased_in_ == &part && erased_to_.starts_with(id);
  for (Store::Cursor cursor = part.scan(resumes ? erased_to_ : id, id.size()); cursor.entry() != nullptr;
       cursor.next()) {
    if (effort == 0) {
      erased_in_ = &part;
      erased_to_ = cursor.entry()->key();
      return false;
    }
    --effort;
    part.erase(*cursor.entry());
  }
  return true;
}

// Elements follow their owners, so those that have been dropped are left behind.
PartRules element_parts() {
  const auto move_spills = [](StoreMove& move) {
    const std::int64_t shift = renumber(move, 'I', 0);
    move.scan(ElementReader::owners_part, "", [&](std::string_view owner, std::string_view value) {
      const std::int32_t task = move.task_for(owner);
      Spills spills;
      read_stored(type_of<Spills>(), StoredValue(value).object, &spills);
      for (Spill& spill : spills) {
        std::string old_id;
        wire::append_sortable(spill.id, old_id);
        spill.id += shift;
        for (const char part : {ElementReader::sets_part, ElementReader::lists_part}) {
          move.scan(part, old_id, [&](std::string_view old_key, std::string_view element) {
            std::string key(old_key);
            wire::put_sortable(spill.id, key.data());
            move.put(task, part, key, element);
          });
        }
      }
      std::string stored = entry_value({}, "");
      append_stored(type_of<Spills>(), &spills, stored);
      move.put(task, ElementReader::owners_part, owner, stored);
    });
  };
  return {{{ElementReader::owners_part, ElementReader::sets_part, ElementReader::lists_part, 'D', 'I'}, move_spills}};
}

}  // namespace millrace::detail
