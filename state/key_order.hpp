#pragma once

#include <string_view>
#include <vector>

#include <boost/intrusive/set.hpp>

#include <millrace/state/object_map.hpp>

namespace millrace::detail {

/// A store finds its cached entries in a hash table, but a scan needs them in key order. This class provides the order.
/// It does not own the entries.
///
/// In one tree of many random keys, every level costs a cache miss. There are two ways around that:
///
/// Some stores only scan keys that agree in all but their last `tail_size` bytes. Their entries are spread over many
/// small trees, by a hash of the key without its tail.
///
/// In every other store, new entries wait in an unsorted list until the next scan. Many are evicted before then, and
/// never need sorting.
class KeyOrder {
 public:
  /// With a `tail_size` of 0, all keys are in one order.
  explicit KeyOrder(std::size_t tail_size) : tail_size_(tail_size), trees_(1) {}

  void insert(Entry& entry);
  void erase(Entry& entry);

  /// Among the entries that start with `prefix`, `first` returns the first one at or above `from`, and `after` returns
  /// the one that follows `entry`. Both return null if there is none. If `tail_size` is not 0, `prefix` must be a whole
  /// key without its tail.
  [[nodiscard]] Entry* first(std::string_view from, std::string_view prefix);
  [[nodiscard]] Entry* after(Entry& entry, std::string_view prefix);

  /// Calls `visit` for each entry, in no particular order, until it returns false. `visit` may erase the entry that it
  /// is given.
  template <class Visit>
  void visit_while(const Visit& visit) {
    const auto visit_all = [&](auto& entries) {
      for (auto next = entries.begin(); next != entries.end();) {
        if (!visit(*next++)) return false;
      }
      return true;
    };
    for (Tree& tree : trees_) {
      if (!visit_all(tree)) return;
    }
    visit_all(unsorted_);
  }

 private:
  struct KeyOf {
    using type = std::string_view;
    type operator()(const Entry& entry) const { return entry.key(); }
  };
  using Tree =
      boost::intrusive::set<Entry, boost::intrusive::key_of_value<KeyOf>, boost::intrusive::constant_time_size<false>>;

  struct AllEqual {
    bool operator()(const Entry& /*one*/, const Entry& /*other*/) const { return false; }
  };
  /// All entries compare equal, so this tree acts as a list. A real list would need another pair of links in each
  /// entry.
  using UnsortedList = boost::intrusive::multiset<Entry, boost::intrusive::compare<AllEqual>,
                                                  boost::intrusive::constant_time_size<false>>;

  [[nodiscard]] Tree& tree_of(std::string_view prefix);
  [[nodiscard]] Tree& tree_of(const Entry& entry) {
    return tree_of(entry.key().substr(0, entry.key_size - tail_size_));
  }
  void double_the_trees();
  void sort_in();

  std::size_t tail_size_;
  std::size_t size_ = 0;
  /// The number of trees is a power of two.
  std::vector<Tree> trees_;
  UnsortedList unsorted_;
};

}  // namespace millrace::detail
