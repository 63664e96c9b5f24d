// A block's key is the key of its first item. Its object is a string of items in key order, each of which is: bytes
// key, bytes value.
#include <millrace/engine/operators/timers/block_queue.hpp>

#include <algorithm>

#include <millrace/engine/operators/segments/block_settings.hpp>

namespace millrace::detail {

BlockQueue::BlockQueue(const TaskContext& context, std::string_view name, char part)
    : block_bytes_(context.environment.settings.operators.of<BlockSettings>().block_bytes),
      blocks_(context.state.open(name, part, object_type<std::string>())),
      charge_(context.state.budget(), BudgetCharge::Kind::until_commit) {}

BlockQueue::Item BlockQueue::item_at(Held held) const {
  wire::Reader reader(std::string_view(bytes_).substr(held.at));
  return {reader.bytes(), reader.bytes()};
}

std::string_view BlockQueue::encoded_at(Held held) const {
  const std::string_view value = item_at(held).value;
  return {bytes_.data() + held.at, value.data() + value.size()};
}

bool BlockQueue::is_later(Held one, Held other) const {
  return one.time != other.time ? one.time > other.time : item_at(one).key > item_at(other).key;
}

void BlockQueue::push(Item item) {
  const std::size_t at = bytes_.size();
  wire::append_bytes(item.key, bytes_);
  wire::append_bytes(item.value, bytes_);
  add_to_heap(at);
}

void BlockQueue::add_to_heap(std::size_t at) {
  heap_.push_back({TimeQueue::time_of(item_at({.at = at}).key), at});
  std::ranges::push_heap(heap_, [this](Held one, Held other) { return is_later(one, other); });
  update_charge();
}

BlockQueue::Item BlockQueue::front() {
  for (;;) {
    const Time limit = heap_.empty() ? time_after_all : first_in_heap() + Duration(1);
    if (blocks_.first_before(limit) == limit) break;
    if (!heap_.empty() && blocks_.front().key() > item_at(heap_.front()).key) break;
    std::size_t at = bytes_.size();
    bytes_ += blocks_.front().as<std::string>();
    blocks_.pop();
    for (; at < bytes_.size(); at += encoded_at({.at = at}).size()) add_to_heap(at);
  }
  return item_at(heap_.front());
}

void BlockQueue::pop() {
  popped_bytes_ += encoded_at(heap_.front()).size();
  std::ranges::pop_heap(heap_, [this](Held one, Held other) { return is_later(one, other); });
  heap_.pop_back();
  if (heap_.empty() || popped_bytes_ > bytes_.size() / 2 + 4 * block_bytes_) drop_popped_bytes();
}

void BlockQueue::drop_popped_bytes() {
  popped_bytes_ = 0;
  if (heap_.empty()) return bytes_.clear();
  std::string kept;
  kept.reserve(bytes_.size());
  for (Held& held : heap_) {
    const std::string_view encoded = encoded_at(held);
    held.at = kept.size();
    kept += encoded;
  }
  bytes_ = std::move(kept);
  update_charge();
}

// The rest of a block is written again whenever its first item is taken. So the first blocks, which are taken soonest,
// are small.
void BlockQueue::flush() {
  std::ranges::sort(heap_, [this](Held one, Held other) { return is_later(other, one); });
  std::size_t limit = block_bytes_ / 16;
  for (auto next = heap_.begin(); next != heap_.end(); limit = std::min(2 * limit, block_bytes_)) {
    auto& block = blocks_.put(item_at(*next).key).as<std::string>().erase();
    do {
      block += encoded_at(*next++);
    } while (next != heap_.end() && block.size() < limit);
  }
  heap_ = std::vector<Held>();
  std::string().swap(bytes_);
  popped_bytes_ = 0;
  charge_.set(0);
}

}  // namespace millrace::detail
