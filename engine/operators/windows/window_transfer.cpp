// Exports and imports stores of fixed windows and of sessions. docs/moving-state.md describes the lines.
#include <algorithm>
#include <array>

#include <fmt/format.h>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/core/log.hpp>
#include <millrace/engine/operators/windows/closed_windows.hpp>
#include <millrace/engine/operators/windows/grid.hpp>
#include <millrace/engine/operators/windows/nodes.hpp>
#include <millrace/engine/operators/windows/window_layout.hpp>
#include <millrace/engine/operators/windows/window_store.hpp>
#include <millrace/engine/transfer/store_transfer.hpp>

namespace millrace::detail {
namespace {

// In the order of `StoredWindow::Kind`.
constexpr std::array<std::string_view, 4> window_line_kinds{"window", "result", "retraction", "elements"};

using Counts = std::vector<std::int64_t>;

void check_bounds(const WindowedAggregate& aggregate, const StoredWindow& window) {
  const WindowShape& shape = aggregate.shape;
  const auto [start, end] = window.bounds;
  const auto has = [&] { return fmt::format("store '{}' has {}", aggregate.name, describe(shape)); };
  if (shape.is_session) {
    if (end < start) throw BadRecord("end", has() + ", which end at their last record, not before their first");
    if (window.last_start != start) throw BadRecord("last_start", has() + ", which share nothing");
    return;
  }
  if (window.shown || window.kind == StoredWindow::Kind::outgrown) {
    throw BadRecord(has() + ", and only sessions are shown and retracted");
  }
  const Grid grid(shape);
  const std::int64_t own = grid.window_with(window.bounds);
  const WindowBounds nearest = grid.bounds(own);
  if (start != nearest.start || end != nearest.end) {
    throw BadRecord(
        fmt::format("{}, and {} to {} is no such window; the nearest is {} to {}. Rewrite the line's start "
                    "and end, or delete it",
                    has(), to_string(start), to_string(end), to_string(nearest.start), to_string(nearest.end)));
  }
  const std::int64_t last = millis(window.last_start);
  if (last != grid.start_before(last) || window.last_start < start || last > grid.holding(end - Duration(1)).last) {
    throw BadRecord("last_start", has() + ", and none of them starts then, between the line's start and end");
  }
}

// Refuses an empty accumulator, which would stop the application when its window closed, and again at every restart.
void check_filled(const Aggregator& aggregator, const StoredWindow& window) {
  try {
    aggregator.send(Outlet(), RecordInfo(), window.key, window.bounds, true, window.accumulator);
  } catch (const std::bad_optional_access&) {
    throw BadRecord("value", "it is empty, and a window holds at least one record");
  } catch (const std::exception& error) {
    // Later records may still fix the accumulator, for example if its sum has overflowed.
    log::debug(fmt::format("an imported window gives no result as it stands: {}", error.what()));
  }
}

void read_more_distinct(const StateLine& line, const Collections& collections, void* accumulator) {
  const std::optional<Counts> more = line.find<Counts>("more_distinct");
  if (!more) return;
  const auto sets = std::ranges::count_if(collections, &Collection::is_set);
  if (std::ssize(*more) != sets || std::ranges::any_of(*more, [](std::int64_t count) { return count < 0; }))
    throw BadRecord("more_distinct", fmt::format("it must list {} counts, one for each count_distinct", sets));
  set_spilled_counts(collections, *more, accumulator);
}

// Returns whether another store in the same task feeds this node. A repartition has no inputs in the graph, so the
// search stays within the task.
bool follows_store(const Graph& graph, std::size_t node) {
  return std::ranges::any_of(graph.nodes[node].inputs, [&](Edge input) {
    const OperatorNode* from = graph.nodes[input.from].as_operator();
    return from != nullptr && (!from->stores.empty() || follows_store(graph, input.from));
  });
}

// `WindowTransfer::open` has made the operator.
WindowStore& as_window_store(Operator& opened) { return static_cast<WindowStore&>(opened); }

class WindowTransfer final : public StoreTransfer {
 public:
  WindowTransfer(const OperatorNode& node, const WindowedAggregate& aggregate)
      : node_(node),
        aggregate_(aggregate),
        key_(*aggregate.aggregator->traits().key_objects),
        accumulator_(*aggregate.aggregator) {}

  [[nodiscard]] std::unique_ptr<Operator> open(TaskContext& context) const override {
    std::unique_ptr<WindowStore> store = make_window_store(context, node_);
    store->go_offline();
    return store;
  }

  std::uint64_t export_task(Operator& opened, const ExportTarget& target) const override {
    WindowStore& store = as_window_store(opened);
    target.write(target.begin_line("store")
                     .add("window", describe(aggregate_.shape))
                     .add_time("closed_to", store.closed_to())
                     .add_time("whole_from", target.whole_from));
    std::uint64_t count = 0;
    const Aggregator& aggregator = *aggregate_.aggregator;
    const ObjectType& keys = *aggregator.traits().key_objects;
    Scratch key(keys);
    Scratch spare_key(keys);
    Scratch spare_accumulator(aggregator);
    Scratch spare_counts(object_type<Counts>());
    store.list([&](const StoredWindow& window) {
      StateLineWriter line = target.begin_line(window_line_kinds[static_cast<std::size_t>(window.kind)]);
      read_ordered(keys.layout(), window.key, key.get());
      line.add_object("key", keys.layout(), key.get(), spare_key);
      line.add_time("start", window.bounds.start).add_time("end", window.bounds.end);
      if (window.last_start != window.bounds.start) line.add_time("last_start", window.last_start);
      if (window.shown) line.add("shown", true);
      if (window.accumulator != nullptr)
        line.add_object("value", aggregator.layout(), window.accumulator, spare_accumulator);
      if (window.kind == StoredWindow::Kind::retained) {
        const Counts more = spilled_counts(aggregator.traits().collections, window.accumulator);
        if (!more.empty()) line.add_object("more_distinct", type_of<Counts>(), &more, spare_counts);
      }
      target.write(line);
      count += window.kind != StoredWindow::Kind::elements ? 1 : 0;
    });

    return count;
  }

  [[nodiscard]] std::vector<std::string> entry_kinds() const override {
    return {window_line_kinds.begin(), window_line_kinds.end()};
  }

  void import_store_line(const StateLine& line, ImportTarget& target) override {
    line.allow_only({"store", "window", "closed_to", "whole_from", "partition", "partitions"});
    const std::string window = describe(aggregate_.shape);
    if (const std::string was = line.find<std::string>("window").value_or(window); was != window) {
      target.warn_once(fmt::format(
          "store '{}' had {} and now has {}: the first results may lack records that the old windows had let go",
          aggregate_.name, was, window));
    }
    const Time closed_to = line.find<Time>("closed_to").value_or(time_before_all);
    // Each task of a source has a watermark of its own.
    if (Operator* same = target.same_task(line)) {
      if (closed_to > time_before_all) as_window_store(*same).close_to(closed_to);
      return;
    }
    // Any task may receive any of the keys, so all tasks get one time. That is the highest, unless another store feeds
    // this one. In that case this store must still accept the results that the slowest task's windows have yet to send.
    const Time others = closed_to_.value_or(closed_to);
    closed_to_ = follows_store(target.graph(), node_.index) ? std::min(others, closed_to) : std::max(others, closed_to);
  }

  void import_entry(const std::string& kind, const StateLine& line, ImportTarget& target) override {
    StoredWindow window{kind_of_line(kind, line)};
    const Aggregator& aggregator = *aggregate_.aggregator;
    std::string key;
    line.read_object("key", *aggregator.traits().key, key_.reset());
    append_ordered(*aggregator.traits().key, key_.get(), key);
    window.key = key;
    window.bounds = {line.get<Time>("start"), line.get<Time>("end")};
    window.last_start = line.find<Time>("last_start").value_or(window.bounds.start);
    window.shown = line.find<bool>("shown").value_or(false);
    check_bounds(aggregate_, window);
    if (window.kind != StoredWindow::Kind::outgrown) {
      window.accumulator = accumulator_.reset();
      line.read_object("value", aggregator.layout(), window.accumulator);
      read_more_distinct(line, aggregator.traits().collections, window.accumulator);
      if (window.kind != StoredWindow::Kind::elements) check_filled(aggregator, window);
    }
    as_window_store(target.task_for(line, key_.get(), key)).put(window);
  }

  void finish_import(ImportTarget& target) override {
    const Time closed_to = closed_to_.value_or(time_before_all);
    if (closed_to == time_before_all) return;
    for (Operator* opened : target.operators()) as_window_store(*opened).close_to(closed_to);
    for (TaskState* state : target.upstream_states()) ClosedWindows::save(*state, aggregate_.name, closed_to);
  }

 private:
  // Also refuses the members that a line of this kind cannot have.
  static StoredWindow::Kind kind_of_line(const std::string& kind, const StateLine& line) {
    if (kind == "window") {
      line.allow_only({"store", "key", "start", "end", "value", "last_start", "shown", "partition", "partitions",
                       "key_bytes", "value_bytes"});
      return StoredWindow::Kind::open;
    }
    if (kind == "elements") {
      line.allow_only({"store", "key", "start", "end", "value", "last_start", "partition", "partitions", "key_bytes",
                       "value_bytes"});
      return StoredWindow::Kind::elements;
    }
    if (kind == "result") {
      line.allow_only({"store", "key", "start", "end", "value", "more_distinct", "partition", "partitions", "key_bytes",
                       "value_bytes"});
      return StoredWindow::Kind::retained;
    }
    if (kind != "retraction")
      throw BadRecord("kind", "a store of windows has the kinds window, elements, result and retraction");
    line.allow_only({"store", "key", "start", "end", "partition", "partitions", "key_bytes"});
    return StoredWindow::Kind::outgrown;
  }

  const OperatorNode& node_;
  const WindowedAggregate& aggregate_;
  Scratch key_;
  Scratch accumulator_;
  /// The `closed_to` for all tasks, from those `store` lines whose keys may have moved between tasks.
  std::optional<Time> closed_to_;
};

// Tasks differ in how far they have closed their windows, so each old task lists those that are still open.
void move_windows(const OperatorNode& node, StoreMove& move) {
  std::vector<std::unique_ptr<WindowStore>> stores(move.new_tasks());
  const auto store_of = [&](std::int32_t task) -> WindowStore& {
    if (!stores[task]) (stores[task] = make_window_store(move.new_context(task), node))->go_offline();
    return *stores[task];
  };
  const std::unique_ptr<WindowStore> old = make_window_store(move.old_context(), node);
  old->go_offline();
  old->list([&](const StoredWindow& window) {
    store_of(move.task_for(window.key)).put(window);
    move.limit_memory();
  });

  // A source's partitions all go on from the highest watermark. Any other input may still bring records for the windows
  // of the slowest task.
  const Plan& plan = move.old_context().environment.plan;
  const bool reads_sources = std::ranges::all_of(plan.subtopology_of(node.index).inputs,
                                                 [](const PlannedInput& input) { return input.source.has_value(); });
  const std::int64_t own = millis(old->closed_to());
  std::int64_t& closed_to = move.counter("closed to", own);
  closed_to =
      reads_sources && !follows_store(plan.graph(), node.index) ? std::max(closed_to, own) : std::min(closed_to, own);
  if (move.old_task() + 1 < move.old_tasks() || time_at(closed_to) == time_before_all) return;
  for (std::int32_t task = 0; task < move.new_tasks(); ++task) store_of(task).close_to(time_at(closed_to));
}

}  // namespace

StateLayout window_layout(const OperatorNode& node) {
  const WindowedAggregate& aggregate = node.defined_as<WindowsDefinition>()->aggregate;
  const ObjectType* keys = aggregate.aggregator->traits().key_objects;
  if (aggregate.shape.is_sliding) return {keys, keyed_parts("nthk") + keyed_timers("cr") + lowest_everywhere("p")};
  return {keys, {{"wpUBscoxkrOVLDI", [&node](StoreMove& move) { move_windows(node, move); }}}};
}

std::shared_ptr<StoreTransfer> WindowsDefinition::transfer(const OperatorNode& node) const {
  return aggregate.shape.is_sliding ? nullptr : std::make_shared<WindowTransfer>(node, aggregate);
}

}  // namespace millrace::detail
