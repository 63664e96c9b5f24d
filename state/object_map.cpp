#include <millrace/state/object_map.hpp>

#include <algorithm>

namespace millrace::detail {
namespace {

using Allocator = std::allocator<std::byte>;

// Covers the allocator's header, and the entry's slots in the hash table and in the list of dirty entries.
constexpr std::size_t entry_overhead = 40;

}  // namespace

ObjectMap::ObjectMap(const ObjectType& type, CacheBudget& budget)
    : type_(type), budget_(budget), grows_(owns_heap(type.layout())) {}

ObjectMap::~ObjectMap() {
  for (Entry* entry : entries_) release(*entry);
}

Entry& ObjectMap::insert(std::string_view key) {
  const std::size_t size = fixed_bytes(key.size());
  const auto deallocate = [size](std::byte* bytes) { Allocator().deallocate(bytes, size); };
  std::unique_ptr<std::byte, decltype(deallocate)> storage(Allocator().allocate(size), deallocate);
  Entry* entry = std::construct_at(reinterpret_cast<Entry*>(storage.get()));
  entry->key_size = static_cast<std::uint32_t>(key.size());
  std::ranges::copy(key, reinterpret_cast<char*>(entry + 1));
  type_.construct(entry->object());
  entries_.insert(reinterpret_cast<Entry*>(storage.release()));
  charge(size + entry_overhead, 0);
  return *entry;
}

void ObjectMap::erase(Entry& entry) {
  entries_.erase(&entry);
  release(entry);
}

void ObjectMap::reset(Entry& entry) {
  type_.layout().assign(entry.object(), Scratch(type_).get());
  entry.marks = {};
  entry.erased = entry.noted = false;
  measure(entry);
}

void ObjectMap::measure(Entry& entry) {
  if (!grows_) return;
  if (unmeasured_ == &entry) unmeasured_ = nullptr;
  const std::size_t heap = heap_bytes(type_.layout(), entry.object());
  charge(heap, entry.heap);
  entry.heap = heap;
}

std::size_t ObjectMap::fixed_bytes(std::size_t key_size) const {
  return sizeof(Entry) + Entry::padded(key_size) + type_.size();
}

void ObjectMap::charge(std::size_t added, std::size_t freed) {
  bytes_ += added - freed;
  budget_.used += added - freed;
}

void ObjectMap::release(Entry& entry) {
  if (unmeasured_ == &entry) unmeasured_ = nullptr;
  const std::size_t size = fixed_bytes(entry.key_size);
  charge(0, size + entry_overhead + entry.heap);
  type_.destroy(entry.object());
  Allocator().deallocate(reinterpret_cast<std::byte*>(&entry), size);
}

}  // namespace millrace::detail
