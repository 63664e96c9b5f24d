// The parts of the store:
//
//   'n'  the nodes of the trees. Key: the record's key, the level as a byte, and the node's number, sortable; object: a
//        string of up to 16 items. Those of level 0 are records, and each of a higher level is the total of one node
//   'd'  key: the record's key, then a distinct value; marks: how many items have that value
//
// An item is its time as a signed varint, its accumulator in the stored format as bytes, and its distinct values as
// bytes. Each of those values is itself bytes: the number of its set as a byte, and then the value, ordered.
//
// In a `FrameState`, `front` and `tail` are strings of items, and `size` counts all of the queue's items. Those behind
// the front have the numbers from `next` to before `end`. The last ones do not fill a chunk yet, and are in `tail`.
// `distinct` has the size of each set.
#include <millrace/engine/operators/over/frame_queue.hpp>

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {
namespace {

constexpr std::int64_t items_per_node = 16;

struct FrameItem {
  explicit FrameItem(wire::Reader& reader)
      : time(time_at(reader.signed_varint())), accumulator(reader.bytes()), distinct_values(reader.bytes()) {}

  Time time;
  std::string_view accumulator;
  std::string_view distinct_values;
};

FrameItem first_item_of(std::string_view items) {
  wire::Reader reader(items);
  return FrameItem(reader);
}

}  // namespace

FrameQueue::FrameQueue(TaskContext& context, const OverAggregate& aggregate)
    : aggregate_(aggregate),
      accumulators_(*aggregate.accumulators),
      nodes_(context.state.open(aggregate.name, 'n', object_type<std::string>())),
      distinct_(context.state.open(aggregate.name, 'd', object_type<std::monostate>())),
      one_(accumulators_),
      merged_(accumulators_) {}

void FrameQueue::push(const Head& head, const Record& record, Time time) {
  if (!is_bounded(aggregate_.frame)) {
    aggregate_.add(head.back, record);
    return take_distinct_values(head, head.back);
  }
  aggregate_.add(one_.reset(), record);
  take_distinct_values(head, one_.get());
  if (head.state.size++ == 0) return append_item(time, one_.get(), distinct_values_, head.state.front.data);
  append_item(time, one_.get(), distinct_values_, head.state.tail.data);
  aggregate_.merge(head.back, one_.get());
  if (++head.state.end % items_per_node == 0) complete_chunk(head);
}

void FrameQueue::clear(const Head& head) {
  while (head.state.size > 0) pop(head);
  if (!head.state.distinct.empty()) distinct_.erase_all(head.key);
}

void FrameQueue::pop(const Head& head) {
  std::string& front = head.state.front.data;
  wire::Reader reader(front);
  for (wire::Reader values(FrameItem(reader).distinct_values); !values.done();)
    count_distinct_value(head, values.bytes(), -1);
  front.erase(0, front.size() - reader.rest().size());
  --head.state.size;
  if (front.empty()) refill(head);
}

Time FrameQueue::oldest_time(const Head& head) { return first_item_of(head.state.front.data).time; }

Time FrameQueue::end_of_front(const Head& head) {
  Time time;
  for (wire::Reader reader(head.state.front.data); !reader.done();) time = FrameItem(reader).time;
  return time;
}

const void* FrameQueue::total(const Head& head) {
  void* all = head.back;
  if (is_bounded(aggregate_.frame)) {
    all = merged_.get();
    decode(first_item_of(head.state.front.data).accumulator, all);
    aggregate_.merge(all, head.back);
  }
  if (!head.state.distinct.empty()) set_spilled_counts(aggregate_.collections, head.state.distinct, all);
  return all;
}

// Empties the accumulator's sets into `distinct_values_`, and counts those values.
void FrameQueue::take_distinct_values(const Head& head, void* accumulator) {
  distinct_values_.clear();
  std::size_t number = 0;
  for (const Collection& set : aggregate_.collections | std::views::filter(&Collection::is_set)) {
    if (head.state.distinct.size() == number) head.state.distinct.push_back(0);
    set.type().collection->for_each(set.in(accumulator), [&](const void* /*key*/, const void* element) {
      append_ordered(*set.type().element, element, stored_.assign(1, static_cast<char>(number)));
      wire::append_bytes(stored_, distinct_values_);
      count_distinct_value(head, stored_, 1);
    });
    set.type().collection->finish(set.in(accumulator), 0);
    ++number;
  }
}

void FrameQueue::count_distinct_value(const Head& head, std::string_view value, int change) {
  key_.assign(head.key).append(value);
  if (!is_bounded(aggregate_.frame) && distinct_.find(key_) != nullptr) return;
  Entry& entry = distinct_.update(key_);
  const std::int64_t before = std::exchange(entry.marks[0], entry.marks[0] + change);
  if (before == 0 || entry.marks[0] == 0) head.state.distinct.at(static_cast<std::uint8_t>(value.front())) += change;
  if (entry.marks[0] == 0) distinct_.erase(entry);
}

// Stores the tail as a chunk, and adds the total of each node that is now complete to its parent.
void FrameQueue::complete_chunk(const Head& head) {
  std::int64_t number = head.state.end / items_per_node - 1;
  auto* items = &nodes_.put(node_key(head, 0, number)).as<std::string>().assign(head.state.tail.data);
  head.state.tail.data.clear();
  for (int level = 1;; ++level, number /= items_per_node) {
    merge_items(*items, 0, items_per_node, merged_.reset());
    const std::string_view parent = node_key(head, level, number / items_per_node);
    items = number % items_per_node == 0 ? &nodes_.put(parent).as<std::string>().erase()
                                         : &nodes_.update(parent).as<std::string>();
    append_item(Time(), merged_.get(), {}, *items);
    if ((number + 1) % items_per_node != 0) return;
  }
}

// Makes the next chunk the front, or else the tail.
void FrameQueue::refill(const Head& head) {
  FrameState& state = head.state;
  std::string items;
  accumulators_.layout().assign(head.back, merged_.reset());
  if (state.end - state.next < items_per_node) {
    items.swap(state.tail.data);
    erase_tree(head);
    state.next = state.end = 0;
  } else {
    items = node(head, 0, state.next / items_per_node).as<std::string>();
    state.next += items_per_node;
    int level = 0;
    for (std::int64_t passed = state.next; passed % items_per_node == 0; passed /= items_per_node)
      nodes_.erase(node_key(head, level++, passed / items_per_node - 1));
    merge_range(head, 1, state.next / items_per_node, state.end / items_per_node);
    merge_items(state.tail.data, 0, items_per_node, head.back);
  }

  std::vector<FrameItem> chunk;
  for (wire::Reader reader(items); !reader.done();) chunk.emplace_back(reader);
  merged_.reset();
  std::string encoded;
  for (const FrameItem& item : std::views::reverse(chunk)) {
    decode(item.accumulator, one_.get());
    aggregate_.merge(one_.get(), merged_.get());
    accumulators_.layout().assign(merged_.get(), one_.get());
    append_item(item.time, one_.get(), item.distinct_values, encoded.erase());
    state.front.data.insert(0, encoded);
  }
}

// Call it once all chunks have been taken. Only the last node of each higher level may then be left.
void FrameQueue::erase_tree(const Head& head) {
  int level = 1;
  for (std::int64_t count = head.state.end / items_per_node; count > 0; count /= items_per_node, ++level) {
    if (count % items_per_node != 0) nodes_.erase(node_key(head, level, count / items_per_node));
  }
}

// Merges into the back the items of one level whose numbers are in `[from, to)`. It takes whole nodes from the level
// above.
void FrameQueue::merge_range(const Head& head, int level, std::int64_t from, std::int64_t to) {
  while (from < to) {
    const std::int64_t number = from / items_per_node;
    const std::int64_t first = number * items_per_node;
    if (from == first && to - from >= items_per_node) {
      merge_range(head, level + 1, number, to / items_per_node);
      from = to - to % items_per_node;
    } else {
      merge_items(node(head, level, number).as<std::string>(), from - first, to - first, head.back);
      from = first + items_per_node;
    }
  }
}

void FrameQueue::merge_items(std::string_view items, std::int64_t from, std::int64_t to, void* into) {
  wire::Reader reader(items);
  for (std::int64_t index = 0; index < to && !reader.done(); ++index) {
    const FrameItem item(reader);
    if (index < from) continue;
    decode(item.accumulator, one_.get());
    aggregate_.merge(into, one_.get());
  }
}

void FrameQueue::decode(std::string_view stored, void* into) const {
  read_stored(accumulators_.layout(), stored, into, accumulators_.initial());
}

void FrameQueue::append_item(Time time, const void* accumulator, std::string_view distinct_values, std::string& out) {
  append_stored(accumulators_.layout(), accumulator, stored_.erase());
  wire::append_signed(millis(time), out);
  wire::append_bytes(stored_, out);
  wire::append_bytes(distinct_values, out);
}

std::string_view FrameQueue::node_key(const Head& head, int level, std::int64_t number) {
  key_.assign(head.key).push_back(static_cast<char>(level));
  wire::append_sortable(number, key_);
  return key_;
}

Entry& FrameQueue::node(const Head& head, int level, std::int64_t number) {
  Entry* entry = nodes_.find(node_key(head, level, number));
  if (entry == nullptr) throw SystemFault(fmt::format("store '{}' has lost some of a key's records", aggregate_.name));
  return *entry;
}

}  // namespace millrace::detail
