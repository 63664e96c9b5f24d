#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <millrace/engine/context/context.hpp>

// How an operator tells `state import` to share its stored entries out among another number of tasks.
namespace millrace::detail {

/// Takes one store's entries from one old task to the new tasks. Keys leave out the store's name and the part, and
/// values are as on disk (state/store.cpp). Any function throws `Error` if the state cannot be moved.
class StoreMove {
 public:
  using Visit = std::function<void(std::string_view key, std::string_view value)>;

  virtual ~StoreMove() = default;

  /// The old tasks are moved in ascending order.
  [[nodiscard]] virtual std::int32_t old_task() const = 0;
  [[nodiscard]] virtual std::int32_t old_tasks() const = 0;
  [[nodiscard]] virtual std::int32_t new_tasks() const = 0;

  /// Calls `visit(key, value)` for the old task's entries whose keys start with `prefix`.
  virtual void scan(char part, std::string_view prefix, const Visit& visit) = 0;
  /// Returns an entry of any old task.
  [[nodiscard]] virtual std::optional<std::string> old_entry(std::int32_t task, char part, std::string_view key) = 0;

  /// Returns the new task of the key with which `bytes` begin.
  [[nodiscard]] virtual std::int32_t task_for(std::string_view bytes) = 0;
  /// Returns the new task of a record that `pack_keyed` wrote.
  [[nodiscard]] virtual std::int32_t task_for_record(std::string_view keyed) = 0;
  /// Returns the new task of a key of another store, which had the key in `old_task`.
  [[nodiscard]] virtual std::int32_t task_in(const std::string& store, std::string_view key, std::int32_t old_task) = 0;

  virtual void put(std::int32_t task, char part, std::string_view key, std::string_view value) = 0;
  /// Returns what has been put.
  [[nodiscard]] virtual std::optional<std::string> new_entry(std::int32_t task, char part, std::string_view key) = 0;

  /// Returns a number that the store's rules keep from one old task to the next. It is `initial` at first.
  [[nodiscard]] virtual std::int64_t& counter(const std::string& name, std::int64_t initial = 0) = 0;

  /// A rule may run the operator's own code instead of copying entries. It must then call `limit_memory` often, at
  /// points where the new tasks could commit.
  [[nodiscard]] virtual TaskContext& old_context() = 0;
  [[nodiscard]] virtual TaskContext& new_context(std::int32_t task) = 0;
  virtual void limit_memory() = 0;

  /// Throws an `Error` that names the store, gives this reason, and says how to go on.
  [[noreturn]] virtual void refuse(std::string_view reason) const = 0;
};

/// Moves some parts of a store. It is called once for each old task.
struct PartRule {
  std::string parts;
  std::function<void(StoreMove&)> move;
};
using PartRules = std::vector<PartRule>;

[[nodiscard]] PartRules operator+(PartRules rules, const PartRules& more);

struct StateLayout {
  /// Returns the new task of one of the store's keys.
  using TaskFor = std::function<std::int32_t(std::string_view key, std::int32_t old_task)>;
  /// Changes the value of a record that waits in a repartition topic, and may choose the record's new partition.
  using Redirect = std::function<std::optional<std::int32_t>(const void* key, void* value, const TaskFor& task_for)>;

  /// The type of the keys by which records reach the store.
  const ObjectType* keys = nullptr;
  /// An import refuses a store that has entries in any other part.
  PartRules rules;
  /// The store only holds records back, so if their keys do not decide their tasks, any task will do.
  bool fits_any_task = false;
  /// The records of each key must leave the store in order, so they follow their key wherever that decides their task.
  bool orders_by_key = false;
  /// If it is set, each key is in the same task as in the store of this name.
  std::string placed_like;
  /// Entries hold the numbers of another store's tasks, so the rules run even if the store keeps its own tasks.
  bool names_tasks = false;
  /// For the repartitions whose records hold the numbers of this store's tasks, by the repartition's name.
  std::map<std::string, Redirect> redirects;
};

/// The entries of these parts have a record's key in their own keys, after `skipped` bytes.
[[nodiscard]] PartRules keyed_parts(std::string parts, std::size_t skipped = 0);
/// The same for parts that hold `Timers`, whose ids have a record's key after `skipped` bytes.
[[nodiscard]] PartRules keyed_timers(std::string parts, std::size_t skipped = 0);
/// Every new task gets each entry. Of those with equal keys, it gets the one with the highest first mark.
[[nodiscard]] PartRules highest_everywhere(std::string parts);
/// Every new task gets the entries that all old tasks have, each with its lowest first mark. Only keys that start with
/// `prefix` are moved.
[[nodiscard]] PartRules lowest_everywhere(std::string parts, std::string prefix = "");
/// The new tasks need nothing from these parts, or another rule moves them.
[[nodiscard]] PartRules skipped_parts(std::string parts);

/// Puts an entry, unless the task has one with that key whose first mark is at least as high.
void put_if_higher(StoreMove& move, std::int32_t task, char part, std::string_view key, std::string_view value);

/// For a counter that each task starts at `first`, and keeps in the first mark of the entry with an empty key. Returns
/// what to add to the old task's numbers so that they differ from those of all other old tasks. It also sets the new
/// tasks' counters beyond those numbers.
[[nodiscard]] std::int64_t renumber(StoreMove& move, char counter_part, std::int64_t first);

/// These make the value of an entry.
[[nodiscard]] std::string entry_value(const std::array<std::int64_t, 2>& marks, std::string_view stored_object);
[[nodiscard]] std::string text_value(const std::string& text);

/// Returns the layout of one of a node's stores, or nothing if its entries cannot change tasks.
using FindLayout =
    std::function<std::optional<StateLayout>(const Graph&, const OperatorNode&, const StoreDescription&)>;

/// These give the node at `edge` a layout, and return `edge`. They wrap the node's definition, so call them after that
/// has been set.
Edge with_layout(Graph& graph, Edge edge, StateLayout layout);
Edge with_layouts(Graph& graph, Edge edge, FindLayout find);

/// Returns what `with_layout` or `with_layouts` has given the node.
[[nodiscard]] std::optional<StateLayout> attached_layout(const Graph& graph, const OperatorNode& node,
                                                         const StoreDescription& store);

}  // namespace millrace::detail
