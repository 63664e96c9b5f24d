// The parts of the store:
//
//   'q'  key: the record's effective time, its origin, its input, and a sequence number that tells equal keys apart,
//        all sortable; marks: the input; object: a string, the keyed record (engine/graph/packed_record.cpp)
//   'Q'  blocks (block_queue.cpp) of keyed records, under keys of the same form
//   'N'  one entry, with an empty key; marks: the next sequence number in 'Q'
//   'z'  key: an input as a varint, a row's key, and for `future_rows` the row's topic and partition; object: a string,
//        the key in 'q' of the last such row that is held
//
// An input of `arrivals` has only one entry in 'z', without a row's key. Its keys in 'q' have no origin.
// For an input of `peers`, the time in a key of 'Q' is followed by the record's key, and by a byte that is 1 if the
// record has been released before.
#include <millrace/engine/operators/timers/held_records.hpp>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/engine/dead_letter/redrive_reader.hpp>
#include <millrace/engine/dead_letter/savepoint.hpp>
#include <millrace/engine/graph/stored_value.hpp>
#include <millrace/engine/operators/timers/queue_layout.hpp>

namespace millrace::detail {
namespace {

// The sequence numbers in blocks are above those of entries, so that the two never have the same key.
constexpr std::int64_t first_block_sequence = std::int64_t{1} << 40;

std::int64_t saved_sequence_in(Store& store) {
  const Entry* saved = store.find("");
  return saved != nullptr ? saved->marks[0] : first_block_sequence;
}

void increment_sequence(std::string& queue_key) {
  const std::size_t at = queue_key.size() - wire::sortable_size;
  wire::put_sortable(wire::get_sortable(queue_key, at) + 1, &queue_key[at]);
}

void set_sequence(std::int64_t sequence, std::string& queue_key) {
  wire::put_sortable(sequence, &queue_key[queue_key.size() - wire::sortable_size]);
}

bool is_key_of_arrival(std::string_view queue_key) { return queue_key.size() == 2 * wire::sortable_size + 1; }

// Records of two old tasks may have the same key in the queue. Each then takes the next free one, which keeps the order
// of a key's rows.
void move_held_entries(StoreMove& move) {
  std::map<std::string, std::string, std::less<>> changed_keys;
  move.scan(queue_part, "", [&](std::string_view old_key, std::string_view value) {
    const std::int32_t task = move.task_for_record(StoredValue(value).text());
    std::string key(old_key);
    if (is_key_of_arrival(key)) {
      set_sequence(move.counter("arrivals")++, key);
      std::string input;
      wire::append_varint(StoredValue(value).marks[0], input);
      move.put(task, 'z', input, text_value(key));
    } else {
      while (move.new_entry(task, queue_part, key)) increment_sequence(key);
      if (key != old_key) changed_keys.emplace(old_key, key);
    }
    move.put(task, queue_part, key, value);
  });
  move.scan('z', "", [&](std::string_view row, std::string_view value) {
    const std::string key = StoredValue(value).text();
    const std::optional<std::string> held = move.old_entry(move.old_task(), queue_part, key);
    if (!held || is_key_of_arrival(key)) return;
    const auto changed = changed_keys.find(key);
    move.put(move.task_for_record(StoredValue(*held).text()), 'z', row,
             text_value(changed != changed_keys.end() ? changed->second : key));
  });
}

void move_held_blocks(StoreMove& move) {
  const std::int64_t shift = renumber(move, 'N', first_block_sequence);
  move.scan(queue_blocks_part, "", [&](std::string_view /*first*/, std::string_view value) {
    const std::string block = StoredValue(value).text();
    std::map<std::int32_t, std::string> shares;
    for (wire::Reader reader(block); !reader.done();) {
      std::string key(reader.bytes());
      const std::string_view keyed = reader.bytes();
      set_sequence(wire::get_sortable(key, key.size() - wire::sortable_size) + shift, key);
      std::string& share = shares[move.task_for_record(keyed)];
      wire::append_bytes(key, share);
      wire::append_bytes(keyed, share);
    }
    for (const auto& [task, share] : shares)
      move.put(task, queue_blocks_part, wire::Reader(share).bytes(), text_value(share));
  });
}

}  // namespace

PartRules held_record_parts() {
  return {{{queue_part, 'z'}, move_held_entries}, {{queue_blocks_part, 'N'}, move_held_blocks}};
}

HeldRecords::HeldRecords(const TaskContext& context, const std::string& name, const ObjectType& keys,
                         const std::vector<InputSpec>& inputs)
    : context_(context),
      name_(name),
      keys_(keys),
      inputs_(inputs),
      queue_(context.state.open(name, queue_part, object_type<std::string>())),
      blocks_(context, name, queue_blocks_part),
      sequence_(context.state.open(name, 'N', object_type<std::monostate>())),
      next_sequence_(saved_sequence_in(sequence_)),
      saved_sequence_(next_sequence_),
      last_rows_(context.state.open(name, 'z', object_type<std::string>())),
      key_object_(keys) {
  for (const InputSpec& spec : inputs) unpacked_.emplace_back(*spec.values, true);
  std::ignore = queue_.first_before(time_after_all);
  std::ignore = blocks_.first_before(time_after_all);
  close_cursor();
}

void HeldRecords::flush() {
  blocks_.flush();
  if (saved_sequence_ != next_sequence_) sequence_.update("").marks[0] = saved_sequence_ = next_sequence_;
}

std::string_view HeldRecords::last_row_key(std::string_view key, const Origin& origin, int input) {
  last_row_key_.clear();
  wire::append_varint(input, last_row_key_);
  if (inputs_[input].kind != InputSpec::Kind::arrivals) last_row_key_.append(key);
  if (inputs_[input].kind == InputSpec::Kind::future_rows)
    append_origin({origin.topic, origin.partition}, last_row_key_);
  return last_row_key_;
}

void HeldRecords::hold(const Record& record, int input) {
  key_.clear();
  append_ordered(keys_.layout(), record.key, key_);
  if (inputs_[input].kind == InputSpec::Kind::arrivals) {
    TimeQueue::key_at(time_before_all, queue_key_);
  } else {
    TimeQueue::key_at(record.effective_time(), queue_key_);
    if (inputs_[input].kind == InputSpec::Kind::peers) queue_key_.append(key_).push_back(0);
    append_origin(record.info.origin, queue_key_);
  }
  queue_key_.push_back(static_cast<char>(input));
  bytes_.clear();
  wire::append_bytes(key_, bytes_);
  append_packed(record, inputs_[input].values->layout(), bytes_);
  if (inputs_[input].is_stream()) {
    wire::append_sortable(next_sequence_++, queue_key_);
    return blocks_.push({queue_key_, bytes_});
  }

  wire::append_sortable(0, queue_key_);
  auto& last = last_rows_.update(last_row_key(key_, record.info.origin, input)).as<std::string>();
  if (queue_key_ < last) queue_key_ = last;
  while (queue_.has(queue_key_)) increment_sequence(queue_key_);
  last = queue_key_;
  Entry& entry = queue_.put(queue_key_);
  entry.marks[0] = input;
  entry.as<std::string>() = bytes_;
}

void HeldRecords::requeue(const std::string& keyed, int input, Time watermark) {
  hold(RedrivenKeyedRecord(keys_, *inputs_.at(input).values, keyed, watermark).get(), input);
}

void HeldRecords::take_origin_of(std::string_view queue_key, Origin& origin) {
  const std::int64_t number = wire::get_sortable(queue_key, queue_key.size() - wire::sortable_size);
  if (number == 0) return;
  wire::Reader reader(queue_key.substr(wire::sortable_size));
  read_ordered(type_of<decltype(origin_)>(), reader, &origin_);
  wire::append_sortable(number, std::get<3>(origin_));
  origin = view_of(origin_);
}

void HeldRecords::release(const Release& release) {
  const Time after = first_ + Duration(1);
  if (blocks_.first_before(after) == after) return take_from_entries(release);
  const BlockQueue::Item item = blocks_.front();
  const bool entry_is_first = queue_.first_before(after) < after && queue_.front().key() < item.key;
  entry_is_first ? take_from_entries(release) : take_from_blocks(item, release);
}

void HeldRecords::take_from_blocks(BlockQueue::Item item, const Release& release) {
  const int input = static_cast<std::uint8_t>(item.key[item.key.size() - wire::sortable_size - 1]);
  bytes_ = item.value;
  const bool has_peers = inputs_[input].kind == InputSpec::Kind::peers;
  if (context_.savepoint != nullptr || has_peers) released_ = item.key;
  blocks_.pop();
  peers_prefix_size_ = wire::sortable_size + unpack(input).size();
  is_second_release_ = has_peers && released_[peers_prefix_size_] != 0;
  pass_on(input, release);
}

bool HeldRecords::hold_behind_peers() {
  const Time after = TimeQueue::time_of(released_) + Duration(1);
  const std::string_view prefix = std::string_view(released_).substr(0, peers_prefix_size_);
  if (blocks_.first_before(after) == after || !blocks_.front().key.starts_with(prefix)) return false;
  queue_key_ = released_;
  queue_key_[peers_prefix_size_] = 1;
  blocks_.push({queue_key_, bytes_});
  return true;
}

void HeldRecords::take_from_entries(const Release& release) {
  Entry& entry = queue_.front();
  const auto input = static_cast<int>(entry.marks[0]);
  // Only a savepoint needs the entry intact, to restore it after a rollback and to recognize the record again.
  if (context_.savepoint == nullptr) {
    bytes_.swap(entry.as<std::string>());
  } else {
    bytes_ = entry.as<std::string>();
    released_ = entry.key();
  }
  const std::string_view key = unpack(input);
  RecordInfo& info = unpacked_[input].info;
  if (!inputs_[input].is_stream()) {
    info.watermark = std::max(info.watermark, TimeQueue::time_of(entry.key()));
    Entry* last = last_rows_.find(last_row_key(key, info.origin, input));
    if (last != nullptr && last->as<std::string>() == entry.key()) last_rows_.erase(*last);
  }
  if (inputs_[input].kind == InputSpec::Kind::rows) take_origin_of(entry.key(), info.origin);
  queue_.pop();
  pass_on(input, release);
}

// Decodes the keyed record in `bytes_`, and returns its key's bytes.
std::string_view HeldRecords::unpack(int input) {
  wire::Reader reader(bytes_);
  const std::string_view key = reader.bytes();
  read_ordered(keys_.layout(), key, key_object_.get());
  unpacked_[input].read(reader.rest());
  return key;
}

void HeldRecords::pass_on(int input, const Release& release) {
  const Record whole{unpacked_[input].info, key_object_.get(), unpacked_[input].value};
  Savepoint::release(context_, {name_, released_, whole, keys_.layout(), inputs_[input].values->layout(), input},
                     [&] { release(whole, input); });
}

}  // namespace millrace::detail
