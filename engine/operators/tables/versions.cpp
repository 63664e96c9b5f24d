// A version is an entry with
//
//   key     the row's key, then the complement of the version's time, sortable, so that a scan finds the latest first
//   marks   1 for a delete
//   object  the row
//
// A store that retains versions for queries keeps them in part 'v'. Part 'c' has a timer for each version, whose id is
// the row's key. When the timer fires, no query can ask for the row's earlier versions any more.
#include <millrace/engine/operators/tables/versions.hpp>

#include <fmt/format.h>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/engine/context/context.hpp>
#include <millrace/engine/graph/stored_value.hpp>
#include <millrace/engine/operators/timers/timers.hpp>
#include <millrace/engine/query/task_reader.hpp>
#include <millrace/engine/transfer/state_layout.hpp>

namespace millrace::detail {
namespace {

Time date_of(const Entry& version) {
  return time_at(~wire::get_sortable(version.key(), version.key_size - wire::sortable_size));
}

class VersionKeeper final : public Operator {
 public:
  VersionKeeper(TaskContext& context, const StoreDescription& store)
      : keys_(store.rows->keys->layout()),
        retention_(*store.retention),
        live_(context.environment.live()),
        versions_(context.state.open(store.name, StoredRows::part, *store.rows->objects, Store::Keep::cold),
                  store.rows->objects->layout()),
        expiries_(context.state, store.name, 'c') {}

  void receive(const Record& row, int /*input*/) override {
    if (!live_) return;
    key_.clear();
    append_ordered(keys_, row.key, key_);
    versions_.keep(key_, row.info.time, row.value);
    expiries_.set(row.info.time, key_);
  }

  Time advance(const Advance& advance) override {
    expiries_.fire_before(held_back(advance.watermark, retention_), advance.effort,
                          [&](Time time, std::string_view key) { versions_.forget_before(key, time); });
    return advance.watermark;
  }

  [[nodiscard]] Time due_at() const override { return expiries_.due_at(retention_); }

 private:
  const Type& keys_;
  Duration retention_;
  bool live_;
  Versions versions_;
  Timers expiries_;
  std::string key_;
};

/// Answers a query for the row that a table had at some time. `task.store()` is the table's store, and `store_` is the
/// store of its versions.
class VersionReader final : public RowStoreReader {
 public:
  using RowStoreReader::RowStoreReader;

  void read(TaskReader& task, std::string_view key, KeyResult& into) const override {
    const Duration retention = *store_.retention;
    const Time earliest = held_back(task.snapshot().watermark_read(task.store().node), retention);
    if (time_at(*task.query().at) < earliest) {
      throw NotRetained(fmt::format("store '{}' retains its rows' versions for {}, and so has none for times before {}",
                                    store_.versions_of, to_string(retention), to_string(earliest)));
    }
    const std::string row = TaskState::prefix_of(store_.name, StoredRows::part).append(key);
    const auto cursor = task.state().scan(row, Versions::place_of(row, time_at(*task.query().at)));
    if (!cursor->valid()) {
      if (task.state().scan(row, row)->valid() || !task.state().get(task.prefix_of(StoredRows::part).append(key)))
        return;
      throw NotRetained(
          fmt::format("that row has not changed since store '{}' began to retain versions", store_.versions_of));
    }
    const StoredValue version(cursor->value());
    if (!Versions::is_delete(version.marks)) into.cells.push_back({0, 0, false, {std::string(version.object)}});
  }
};

class VersionsDefinition final : public OperatorDefinition {
 public:
  [[nodiscard]] std::unique_ptr<Operator> make(TaskContext& context, const OperatorNode& node) const override {
    return std::make_unique<VersionKeeper>(context, node.stores.front());
  }

  [[nodiscard]] std::shared_ptr<const StoreReader> reader_of(const OperatorNode& /*node*/,
                                                             const StoreDescription& store) const override {
    return std::make_shared<VersionReader>(store);
  }
};

}  // namespace

std::string Versions::place_of(std::string_view key, Time time) {
  std::string place(key);
  wire::append_sortable(~millis(time), place);
  return place;
}

void Versions::keep(std::string_view key, Time time, const void* row) {
  for (Store::Cursor later = store_.scan_group(place_of(key, time_after_all));
       later.entry() != nullptr && date_of(*later.entry()) > time; later.next()) {
    store_.erase(*later.entry());
  }
  Entry& version = store_.update(place_of(key, time));
  version.marks[0] = row == nullptr ? 1 : 0;
  if (row != nullptr) rows_.assign(version.object(), row);
}

const void* Versions::row_at(std::string_view key, Time time) {
  Entry* version = store_.scan_group(place_of(key, time)).entry();
  return version != nullptr && !is_delete(version->marks) ? version->object() : nullptr;
}

void Versions::forget_before(std::string_view key, Time time) {
  Store::Cursor older = store_.scan_group(place_of(key, time));
  if (older.entry() != nullptr && !is_delete(older.entry()->marks)) older.next();
  for (; older.entry() != nullptr; older.next()) store_.erase(*older.entry());
}

void retain_versions(Graph& graph, Edge fold, std::shared_ptr<const ObjectType> rows, Duration retention) {
  check_duration("the retention", retention);
  const StoreDescription& table = graph.operator_at(fold).stores.front();
  const std::string name = table.name + "-versions";
  StoreDescription store = describe_store(name, {"versions"}, table.rows->keys->layout(), {&rows->layout()});
  store.retention = retention;
  store.rows = {table.rows->keys, std::move(rows)};
  store.versions_of = table.name;
  const StateLayout layout{store.rows->keys, keyed_parts("v") + keyed_timers("c")};
  const Edge edge = graph.add(
      {"retain " + name,
       {fold},
       OperatorNode{
           .definition = std::make_shared<VersionsDefinition>(), .stores = {std::move(store)}, .time_based = true}});
  with_layout(graph, edge, layout);
}

}  // namespace millrace::detail
