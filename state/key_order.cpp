#include <millrace/state/key_order.hpp>

#include <utility>

namespace millrace::detail {
namespace {

constexpr std::size_t entries_per_tree = 2;

Entry* if_it_starts_with(std::string_view prefix, Entry& entry) {
  return entry.key().starts_with(prefix) ? &entry : nullptr;
}

}  // namespace

void KeyOrder::insert(Entry& entry) {
  ++size_;
  entry.unsorted = tail_size_ == 0;
  if (entry.unsorted) return unsorted_.push_back(entry);
  if (size_ > entries_per_tree * trees_.size()) double_the_trees();
  tree_of(entry).insert(entry);
}

void KeyOrder::erase(Entry& entry) {
  --size_;
  if (entry.unsorted) {
    unsorted_.erase(unsorted_.iterator_to(entry));
  } else {
    Tree& tree = tree_of(entry);
    tree.erase(tree.iterator_to(entry));
  }
}

Entry* KeyOrder::first(std::string_view from, std::string_view prefix) {
  sort_in();
  Tree& tree = tree_of(prefix);
  const auto found = tree.lower_bound(from);
  return found == tree.end() ? nullptr : if_it_starts_with(prefix, *found);
}

Entry* KeyOrder::after(Entry& entry, std::string_view prefix) {
  sort_in();
  Tree& tree = tree_of(prefix);
  const auto found = std::next(tree.iterator_to(entry));
  return found == tree.end() ? nullptr : if_it_starts_with(prefix, *found);
}

KeyOrder::Tree& KeyOrder::tree_of(std::string_view prefix) {
  if (trees_.size() == 1) return trees_.front();
  return trees_[boost::hash<std::string_view>()(prefix) & (trees_.size() - 1)];
}

void KeyOrder::sort_in() {
  while (Entry* entry = unsorted_.unlink_leftmost_without_rebalance()) {
    entry->unsorted = false;
    trees_.front().insert(*entry);
  }
}

// All entries of a new tree come from one old tree, so they arrive in key order and can be appended.
void KeyOrder::double_the_trees() {
  for (Tree& old : std::exchange(trees_, std::vector<Tree>(2 * trees_.size()))) {
    while (Entry* entry = old.unlink_leftmost_without_rebalance()) tree_of(*entry).push_back(*entry);
  }
}

}  // namespace millrace::detail
