// A block's key is its number, sortable. Its object is a string of records, each of which is: signed expiry, bytes key,
// bytes value.
#include <millrace/engine/operators/segments/indexed_log.hpp>

#include <algorithm>
#include <bit>

#include <millrace/engine/graph/stored_value.hpp>
#include <millrace/engine/operators/segments/segment_settings.hpp>
#include <millrace/state/part_reader.hpp>

namespace millrace::detail {
namespace {

std::string block_key(std::int64_t number) {
  std::string key;
  wire::append_sortable(number, key);
  return key;
}

}  // namespace

IndexedLog::IndexedLog(TaskContext& context, std::string_view name, char part)
    : budget_(context.state.budget()),
      block_bytes_(context.environment.settings.operators.of<SegmentSettings>().block_bytes),
      blocks_(context.state.open(name, part, object_type<std::string>(), Store::Keep::cold)) {
  for (PartReader::Cursor cursor = PartReader(blocks_).scan(""); cursor.valid(); cursor.next())
    load_block(wire::get_sortable(cursor.key()), StoredValue(cursor.value()).text());
}

void IndexedLog::load_block(std::int64_t number, std::string_view block) {
  for (wire::Reader reader(copy_to_segment(block)); !reader.done();) {
    const Time expiry = time_at(reader.signed_varint());
    const std::string_view rest = reader.rest();
    const HashedKey key(reader.bytes());
    std::ignore = reader.bytes();
    index(key, expiry, rest.substr(0, rest.size() - reader.rest().size()));
  }
  segments_.back().stored = segments_.back().size;
  segments_.back().blocks.push_back(number);
  next_block_ = number + 1;
}

void IndexedLog::append(const HashedKey& key, Time expiry, std::string_view value) {
  encoded_.clear();
  wire::append_signed(millis(expiry), encoded_);
  const std::size_t expiry_size = encoded_.size();
  wire::append_bytes(key.bytes, encoded_);
  wire::append_bytes(value, encoded_);
  index(key, expiry, copy_to_segment(encoded_).substr(expiry_size));
}

// A small log has small segments, because a worker may have hundreds of tasks.
std::string_view IndexedLog::copy_to_segment(std::string_view bytes) {
  if (segments_.empty() || segments_.back().size + bytes.size() > segments_.back().capacity) {
    const std::size_t capacity =
        std::max(bytes.size(), std::clamp(segment_bytes_ / 8, block_bytes_ / 16, block_bytes_));
    segments_.push_back({std::make_unique_for_overwrite<char[]>(capacity), capacity});
    segment_bytes_ += capacity;
    update_charge();
  }
  Segment& last = segments_.back();
  char* const copy = last.bytes.get() + last.size;
  last.size += bytes.copy(copy, bytes.size());
  return {copy, bytes.size()};
}

// The record must be in the last segment.
void IndexedLog::index(const HashedKey& key, Time expiry, std::string_view record) {
  Segment& last = segments_.back();
  last.last_expiry = std::max(last.last_expiry, expiry);
  first_expiry_ = std::min(first_expiry_, last.last_expiry);
  ++last.records;
  ++records_;
  if (slots_.size() == slots_.capacity()) rebuild_index();
  slots_.push_back({record.data(), expiry, static_cast<std::uint32_t>(record.size()), short_hash(key), no_slot});
  link(static_cast<std::uint32_t>(slots_.size() - 1));
}

void IndexedLog::link(std::uint32_t slot) {
  slots_[slot].next = std::exchange(heads_[slots_[slot].hash & (heads_.size() - 1)], slot);
}

// Drops the slots of expired records, and leaves room for half as many again as remain.
void IndexedLog::rebuild_index() {
  std::erase_if(slots_, [&](const Slot& slot) { return slot.expiry < expired_before_; });
  const std::size_t wanted = records_ == 0 ? 0 : slots_.size() + slots_.size() / 2 + 4;
  if (slots_.capacity() < wanted || slots_.capacity() > 2 * wanted) {
    std::vector<Slot> resized;
    resized.reserve(wanted + wanted / 8);
    resized.assign(slots_.begin(), slots_.end());
    slots_ = std::move(resized);
    heads_ = std::vector<std::uint32_t>(wanted == 0 ? 0 : std::bit_ceil(slots_.capacity()));
  }
  std::ranges::fill(heads_, no_slot);
  for (std::uint32_t slot = 0; slot < slots_.size(); ++slot) link(slot);
  update_charge();
}

void IndexedLog::update_charge() {
  charge_.set(segment_bytes_ + segments_.size() * sizeof(Segment) + slots_.capacity() * sizeof(Slot) +
              heads_.size() * sizeof(std::uint32_t));
}

void IndexedLog::expire(Time watermark) {
  expired_before_ = std::max(expired_before_, watermark);
  if (first_expiry_ >= watermark) return;
  first_expiry_ = time_after_all;
  std::erase_if(segments_, [&](const Segment& segment) {
    if (segment.last_expiry >= watermark) {
      first_expiry_ = std::min(first_expiry_, segment.last_expiry);
      return false;
    }
    for (const std::int64_t number : segment.blocks) blocks_.erase(block_key(number));
    segment_bytes_ -= segment.capacity;
    records_ -= segment.records;
    return true;
  });
  records_ < slots_.capacity() / 8 || records_ == 0 ? rebuild_index() : update_charge();
}

// Only the last few segments can have gained records.
void IndexedLog::flush() {
  auto first = segments_.end();
  while (first != segments_.begin() && std::prev(first)->stored < std::prev(first)->size) --first;
  for (Segment& segment : std::span(first, segments_.end())) {
    blocks_.put(block_key(segment.blocks.emplace_back(next_block_++)))
        .as<std::string>()
        .assign(segment.bytes.get() + segment.stored, segment.size - segment.stored);
    segment.stored = segment.size;
  }
}

}  // namespace millrace::detail
