// On disk and in the changelog, an entry is
//
//   key    the store's prefix, then the entry's key
//   value  its two marks as zigzag varints, then its object in the stored format (codec/binary/stored.hpp)
#include <millrace/state/store.hpp>

#include <new>

#include <millrace/codec/binary/stored.hpp>
#include <millrace/codec/binary/wire.hpp>

namespace millrace::detail {
namespace {

// The number of entries to preload when a store is opened, and then at each commit. More would delay a task's first
// result.
constexpr int warm_up_entries = 512;

// Call this from a `catch` block. It throws a `SystemFault`, because unreadable state is not the fault of the record
// that is being processed.
[[noreturn]] void rethrow_as_unreadable(const std::string& prefix) {
  const std::string store = "store '" + prefix.substr(0, prefix.find('\0')) + "': ";
  try {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    throw SystemFault(
        store + error.what() +
        "\nThe entry is left as it is. If its type or its CodecOf has changed, run the program that wrote "
        "it; if the disk is damaged, rename the state directory, and keep it until the worker has rebuilt its state "
        "from the changelog.");
  } catch (...) {
    throw SystemFault(store + "a CodecOf has thrown something other than a std::exception while it read an entry");
  }
}

}  // namespace

Store::Store(std::string prefix, const ObjectType& type, StateBackend& backend, CacheBudget& budget, Keep keep,
             std::size_t tail_size)
    : prefix_(std::move(prefix)),
      backend_(backend),
      budget_(budget),
      keep_(keep),
      objects_(type, budget),
      ordered_(tail_size) {
  const std::optional<std::string> last = backend_.last_key(prefix_);
  if (!last) return;
  uncached_bound_ = last->substr(prefix_.size());
  if (keep_ == Keep::hot) warm_below_.emplace();
  warm_up();
}

void Store::warm_up() {
  if (budget_.used >= budget_.limit / 2) warm_below_.reset();
  if (!warm_below_) return;
  int left = warm_up_entries;
  for (const auto cursor = backend_.scan(prefix_, on_disk(*warm_below_)); cursor->valid(); cursor->next()) {
    const std::string_view key = cursor->key().substr(prefix_.size());
    if (!may_be_on_disk(key)) break;
    if (left-- == 0 || budget_.used >= budget_.limit / 2) {
      warm_below_ = key;
      return;
    }
    if (objects_.find(key) == nullptr) load(key, cursor->value());
  }
  warm_below_.reset();
  uncached_bound_.reset();
}

Entry* Store::find(const HashedKey& key) {
  ++budget_.look_ups;
  Entry* entry = objects_.find(key);
  if (entry == nullptr) entry = find_on_disk(key.bytes);
  if (entry == nullptr || entry->erased) return nullptr;
  entry->recently_used = true;
  return entry;
}

// A savepoint needs the old value.
Entry& Store::put(std::string_view key) {
  if (undo_ || objects_.find(key) != nullptr) return update(key);
  Entry& entry = insert(key);
  entry.logged = may_be_on_disk(key);
  will_change(entry);
  return entry;
}

Entry* Store::find_on_disk(std::string_view key) {
  if (!may_be_on_disk(key) || !filter_.may_contain(key)) return nullptr;
  ++budget_.misses;
  const std::optional<std::string> value = backend_.get(on_disk(key));
  if (!value && !filter_.is_by_group()) filter_.note_absent(key);
  return value ? &load(key, *value) : nullptr;
}

Entry& Store::load_or_make(std::string_view key) {
  if (Entry* tombstone = objects_.find(key)) {
    if (undo_) remember(key, nullptr);
    // The entry is reused rather than replaced, because a cursor may be about to reach it.
    objects_.reset(*tombstone);
    return *tombstone;
  }
  Entry* entry = find_on_disk(key);
  if (undo_) remember(key, entry);
  return entry != nullptr ? *entry : insert(key);
}

void Store::remember(std::string_view key, Entry* entry) {
  const auto place = undo_->lower_bound(key);
  if (place != undo_->end() && place->first == key) return;
  SavedEntry& before = undo_->try_emplace(place, std::string(key))->second;
  if (entry == nullptr) return;
  objects_.type().layout().assign(before.object.emplace(objects_.type()).get(), entry->object());
  before.marks = entry->marks;
}

void Store::undo() {
  const auto changed = std::exchange(undo_, std::nullopt);
  for (const auto& [key, before] : *changed) {
    if (!before.object) {
      if (Entry* made = find(key)) erase(*made);
      continue;
    }
    Entry& entry = update(key);
    objects_.type().layout().assign(entry.object(), before.object->get());
    entry.marks = before.marks;
    entry.noted = false;
    objects_.measure(entry);
  }
}

void Store::erase_all(std::string_view prefix) {
  for (Cursor cursor = scan(prefix, prefix.size()); cursor.entry() != nullptr; cursor.next()) erase(*cursor.entry());
}

void Store::erase(Entry& entry) {
  if (undo_) remember(entry.key(), &entry);
  if (!entry.logged) return remove(entry);
  will_change(entry);
  entry.erased = true;
}

void Store::serialize(Entry& entry, std::string& value) const {
  value.clear();
  for (const std::int64_t mark : entry.marks) wire::append_signed(mark, value);
  append_stored(objects_.type().layout(), entry.object(), value);
}

void Store::collect(Changes& changes) {
  warm_up();
  std::string value;
  for (Entry* entry : dirty_) {
    entry->dirty_slot = Entry::clean;
    if (entry->erased) {
      changes.add(on_disk(entry->key()), std::nullopt);
      remove(*entry);
      continue;
    }
    serialize(*entry, value);
    changes.add(on_disk(entry->key()), value);
    entry->logged = true;
    objects_.measure(*entry);
  }
  dirty_.clear();
  if (keep_ == Keep::cold) shrink(0);
}

void Store::shrink(double share) {
  warm_below_.reset();
  const auto target = static_cast<std::size_t>(static_cast<double>(objects_.bytes()) * share);
  for (const bool keep_recent : {true, false}) {
    ordered_.visit_while([&](Entry& entry) {
      if (objects_.bytes() <= target) return false;
      const bool is_large = keep_ == Keep::hot && entry.heap >= budget_.large_entry_bytes();
      if (is_large && keep_recent && entry.recently_used) return true;  // The second pass clears its flag.
      const bool used = std::exchange(entry.recently_used, false);
      if (entry.dirty_slot != Entry::clean || (used && (keep_recent || is_large))) return true;
      note_uncached(entry.key());
      remove(entry);
      return true;
    });
  }
}

void Store::apply(std::string_view key, std::optional<std::string_view> value) {
  if (Entry* outdated = objects_.find(key)) remove(*outdated);
  if (!value) return;
  // A value is empty if compaction has removed its fragments. The value that has replaced it comes later.
  if (!value->empty() && !budget_.is_nearly_full()) return void(load(key, *value));
  warm_below_.reset();
  note_uncached(key);
}

void Store::note_uncached(std::string_view key) {
  if (!may_be_on_disk(key)) uncached_bound_ = key;
  filter_.add(key);
}

std::string_view Store::on_disk(std::string_view key) { return disk_key_.assign(prefix_).append(key); }

Entry& Store::insert(std::string_view key) {
  Entry& entry = objects_.insert(key);
  ordered_.insert(entry);
  return entry;
}

Entry& Store::load(std::string_view key, std::string_view value) {
  Entry& entry = insert(key);
  entry.logged = true;
  try {
    wire::Reader reader(value);
    entry.marks = read_marks(reader);
    read_stored(objects_.type().layout(), reader.rest(), entry.object(), objects_.type().initial());
  } catch (...) {
    // If the half-read entry stayed, its next change would overwrite the real one.
    remove(entry);
    rethrow_as_unreadable(prefix_);
  }
  objects_.measure(entry);
  return entry;
}

void Store::make_dirty(Entry& entry) {
  entry.dirty_slot = static_cast<std::uint32_t>(dirty_.size());
  dirty_.push_back(&entry);
}

void Store::remove(Entry& entry) {
  if (entry.dirty_slot != Entry::clean) {
    dirty_.back()->dirty_slot = entry.dirty_slot;
    dirty_[entry.dirty_slot] = dirty_.back();
    dirty_.pop_back();
  }
  ordered_.erase(entry);
  objects_.erase(entry);
}

Store::Cursor::Cursor(Store& store, std::string_view from, std::size_t prefix_size, bool is_group)
    : store_(&store), prefix_(from.substr(0, prefix_size)), in_memory_(store.ordered_.first(from, prefix_)) {
  const bool is_filtered = is_group && store.filter_.is_by_group();
  if (store.may_be_on_disk(from) && (!is_filtered || store.filter_.may_contain(from))) {
    const std::string_view start = store.on_disk(from);
    on_disk_ = is_group ? store.backend_.scan_group(start) : store.backend_.scan(store.prefix_ + prefix_, start);
    if (is_filtered && !on_disk_->valid()) store.filter_.note_absent(from);
  }
  next();
}

void Store::Cursor::next() {
  do {
    if (on_disk_ && on_disk_->valid()) {
      const std::string_view key = on_disk_->key().substr(store_->prefix_.size());
      if (in_memory_ == nullptr || key < in_memory_->key()) {
        // Another cursor may have loaded the entry after this cursor passed its place in memory.
        entry_ = store_->objects_.find(key);
        if (entry_ == nullptr) entry_ = &store_->load(key, on_disk_->value());
        on_disk_->next();
        continue;
      }
      if (key == in_memory_->key()) on_disk_->next();
    }
    entry_ = in_memory_;
    if (entry_ == nullptr) return;
    in_memory_ = store_->ordered_.after(*entry_, prefix_);
  } while (entry_->erased);
}

}  // namespace millrace::detail
