#include <millrace/state/part_reader.hpp>

namespace millrace::detail {

std::optional<std::string> PartReader::get(std::string_view key) const {
  if (store_ == nullptr) return snapshot_->get(std::string(prefix_).append(key));
  Entry* entry = store_->objects_.find(key);
  if (entry == nullptr) return store_->may_be_on_disk(key) ? store_->backend_.get(store_->on_disk(key)) : std::nullopt;
  if (entry->erased) return std::nullopt;
  std::string value;
  store_->serialize(*entry, value);
  return value;
}

PartReader::Cursor PartReader::scan(std::string_view prefix, std::string_view from) const {
  Cursor cursor;
  cursor.store_ = store_;
  cursor.prefix_ = prefix;
  cursor.part_prefix_size_ = prefix_.size();
  const std::string first = std::string(prefix).append(from);
  if (store_ == nullptr) {
    cursor.on_disk_ = snapshot_->scan(prefix_ + cursor.prefix_, prefix_ + first);
    return cursor;
  }
  if (store_->may_be_on_disk(first)) cursor.on_disk_ = store_->backend_.scan(prefix_ + cursor.prefix_, prefix_ + first);
  cursor.cached_ = store_->ordered_.first(first, prefix);
  cursor.settle();
  return cursor;
}

std::string_view PartReader::Cursor::value() const {
  if (!is_at_cached_) return on_disk_->value();
  store_->serialize(*cached_, serialized_);
  return serialized_;
}

void PartReader::Cursor::next() {
  if (is_at_cached_) {
    cached_ = store_->ordered_.after(*cached_, prefix_);
  } else {
    on_disk_->next();
  }
  settle();
}

// Chooses the lower of the two keys. An entry in memory hides the one on disk, and an erased entry is passed over.
void PartReader::Cursor::settle() {
  for (; cached_ != nullptr; cached_ = store_->ordered_.after(*cached_, prefix_)) {
    const int order = has_disk_entry() ? disk_key().compare(cached_->key()) : 1;
    if (order < 0) break;
    if (order == 0) on_disk_->next();
    is_at_cached_ = !cached_->erased;
    if (is_at_cached_) return;
  }
  is_at_cached_ = false;
}

}  // namespace millrace::detail
