// A block's key is its number, sortable. Its object is a string of records, each of which is: signed expiry, bytes key,
// bytes value.
#include <millrace/engine/operators/segments/indexed_log.hpp>

#include <algorithm>
#include <bit>

#include <millrace/engine/graph/stored_value.hpp>
#include <millrace/engine/operators/segments/block_settings.hpp>
#include <millrace/engine/operators/segments/log_layout.hpp>

namespace millrace::detail {
namespace {

std::string block_key(std::int64_t number) {
  std::string key;
  wire::append_sortable(number, key);
  return key;
}

struct BlockRecord {
  Time expiry;
  std::string_view key;
  std::string_view value;
  /// The key and the value as they are encoded.
  std::string_view encoded;
};

BlockRecord read_block_record(wire::Reader& block) {
  const Time expiry = time_at(block.signed_varint());
  const std::string_view rest = block.rest();
  return {expiry, block.bytes(), block.bytes(), rest.substr(0, rest.size() - block.rest().size())};
}

}  // namespace

IndexedLog& IndexedLog::open(TaskContext& context, std::string_view name, char part) {
  Store& blocks = context.state.open(name, part, object_type<std::string>(), Store::Keep::cold);
  return context.state.index_of<IndexedLog>(blocks, context, blocks);
}

IndexedLog::IndexedLog(TaskContext& context, Store& blocks)
    : budget_(context.state.budget()),
      block_bytes_(context.environment.settings.operators.of<BlockSettings>().block_bytes),
      blocks_(blocks) {
  PartReader::Cursor cursor = PartReader(blocks_).scan("");
  for (; cursor.valid() && has_room(); cursor.next())
    load_block(wire::get_sortable(cursor.key()), StoredValue(cursor.value()).text());
  if (cursor.valid()) first_overflow_ = wire::get_sortable(cursor.key());
}

void IndexedLog::scan(const PartReader& blocks, Callback<std::string_view, Time, std::string_view> visit) {
  for (PartReader::Cursor cursor = blocks.scan(""); cursor.valid(); cursor.next()) {
    const std::string block = StoredValue(cursor.value()).text();
    for (wire::Reader reader(block); !reader.done();) {
      const BlockRecord record = read_block_record(reader);
      visit(record.key, record.expiry, record.value);
    }
  }
}

void IndexedLog::load_block(std::int64_t number, std::string_view block) {
  for (wire::Reader reader(copy_to_segment(block)); !reader.done();) {
    const BlockRecord record = read_block_record(reader);
    index(HashedKey(record.key), record.expiry, record.encoded);
  }
  segments_.back().stored = segments_.back().size;
  segments_.back().blocks.push_back(number);
  next_block_ = number + 1;
}

bool IndexedLog::take_overflow(std::size_t& effort, Callback<std::string_view, Time, std::string_view> keep) {
  if (!first_overflow_) return true;
  for (Store::Cursor cursor = blocks_.scan(block_key(*first_overflow_)); cursor.entry() != nullptr; cursor.next()) {
    first_overflow_ = wire::get_sortable(cursor.entry()->key());
    if (effort == 0) return false;
    for (wire::Reader reader(cursor.entry()->as<std::string>()); !reader.done(); effort -= effort > 0 ? 1 : 0) {
      const BlockRecord record = read_block_record(reader);
      keep(record.key, record.expiry, record.value);
    }
    blocks_.erase(*cursor.entry());
  }
  first_overflow_.reset();
  return true;
}

void IndexedLog::append(const HashedKey& key, Time expiry, std::string_view value) {
  if (expiry < expired_before_) return;
  encoded_.clear();
  wire::append_signed(millis(expiry), encoded_);
  const std::size_t expiry_size = encoded_.size();
  wire::append_bytes(key.bytes, encoded_);
  wire::append_bytes(value, encoded_);
  index(key, expiry, copy_to_segment(encoded_).substr(expiry_size));
}

// Each pass uses what the pass before it has loaded.
void IndexedLog::prefetch(std::span<const HashedKey> keys) const {
  if (heads_.empty()) return;
  const auto head_of = [&](const HashedKey& key) { return &heads_[short_hash(key) & (heads_.size() - 1)]; };
  for (const HashedKey& key : keys) __builtin_prefetch(head_of(key), 1);
  for (const HashedKey& key : keys) {
    if (*head_of(key) != no_slot) __builtin_prefetch(&slots_[*head_of(key)]);
  }
  for (const HashedKey& key : keys) {
    if (*head_of(key) == no_slot) continue;
    const Slot& first = slots_[*head_of(key)];
    if (first.hash == short_hash(key)) __builtin_prefetch(first.record);
    if (first.next != no_slot) __builtin_prefetch(&slots_[first.next]);
  }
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
  if (saved_) {
    saved_->postponed_expiry = watermark;
    return;
  }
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
  if (records_ < slots_.capacity() / 8 || records_ == 0) rebuild_index();
  update_charge();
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

void IndexedLog::set_savepoint() {
  saved_ = {.segments = segments_.size(), .records = records_};
  if (segments_.empty()) return;
  saved_->last_size = segments_.back().size;
  saved_->last_records = segments_.back().records;
  saved_->last_expiry = segments_.back().last_expiry;
}

void IndexedLog::release() { expire(std::exchange(saved_, std::nullopt)->postponed_expiry); }

// The new records have the last slots, and each of those is the first of its chain when its turn comes.
void IndexedLog::undo() {
  const Saved saved = *std::exchange(saved_, std::nullopt);
  for (; records_ > saved.records; --records_, slots_.pop_back())
    heads_[slots_.back().hash & (heads_.size() - 1)] = slots_.back().next;
  for (; segments_.size() > saved.segments; segments_.pop_back()) segment_bytes_ -= segments_.back().capacity;
  if (!segments_.empty()) {
    segments_.back().size = saved.last_size;
    segments_.back().records = saved.last_records;
    segments_.back().last_expiry = saved.last_expiry;
  }
  update_charge();
}

// Blocks keep their order, and so does each key's records.
PartRules log_part(char part, std::function<std::optional<std::int32_t>(StoreMove&, std::string_view)> place) {
  const auto move_blocks = [part, place = std::move(place)](StoreMove& move) {
    move.scan(part, "", [&](std::string_view /*number*/, std::string_view value) {
      const std::string block = StoredValue(value).text();
      std::map<std::int32_t, std::string> shares;
      for (wire::Reader reader(block); !reader.done();) {
        const std::string_view rest = reader.rest();
        const std::optional<std::int32_t> only = place(move, read_block_record(reader).key);
        for (std::int32_t task = only.value_or(0); task <= only.value_or(move.new_tasks() - 1); ++task)
          shares[task] += rest.substr(0, rest.size() - reader.rest().size());
      }
      const std::string key = block_key(move.counter("blocks")++);
      for (const auto& [task, share] : shares) move.put(task, part, key, text_value(share));
    });
  };
  return {{{part}, move_blocks}};
}

}  // namespace millrace::detail
