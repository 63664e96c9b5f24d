#pragma once

#include <string_view>
#include <vector>

#include <boost/intrusive/set.hpp>

#include <millrace/state/object_map.hpp>

namespace millrace::detail {

/// The key order of the entries that a store has in memory. It does not own them.
///
/// One tree of many random keys costs a wait for memory at each level. So a store that is only ever scanned for keys
/// that agree in all but their last `tail_size` bytes has them in many small trees, picked by a hash of the rest. Any
/// other store's entries are sorted in only when it is next scanned, and many have gone to the disk by then.
class KeyOrder {
 public:
  /// With a `tail_size` of 0, all keys are in one order.
  explicit KeyOrder(std::size_t tail_size) : tail_size_(tail_size), trees_(1) {}

  void insert(Entry& entry);
  void erase(Entry& entry);

  /// The first entry from `from` on, and the one after an entry, of those that start with `prefix`; or null. If there
  /// are tails, `prefix` is a whole key less its tail.
  [[nodiscard]] Entry* first(std::string_view from, std::string_view prefix);
  [[nodiscard]] Entry* after(Entry& entry, std::string_view prefix);

  /// Calls `visit` with one entry after another while it returns true. It may erase the entry that it is given.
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
  /// A list, in effect, that needs no more links than an entry has.
  using Arrivals = boost::intrusive::multiset<Entry, boost::intrusive::compare<AllEqual>,
                                              boost::intrusive::constant_time_size<false>>;

  [[nodiscard]] Tree& tree_of(std::string_view prefix);
  [[nodiscard]] Tree& tree_of(const Entry& entry) {
    return tree_of(entry.key().substr(0, entry.key_size - tail_size_));
  }
  void double_the_trees();
  void sort_in();

  std::size_t tail_size_;
  std::size_t size_ = 0;
  /// Their count is a power of two.
  std::vector<Tree> trees_;
  Arrivals unsorted_;
};

}  // namespace millrace::detail
