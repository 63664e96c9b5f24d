// The store of upserts has the part 'v'. Key: the table's key; object: a list of that key's packed rows, oldest first.
#include <millrace/sql/operators/upserts.hpp>

#include <algorithm>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/engine/operators/tables/tables.hpp>

namespace millrace::detail::sql {
namespace {

// A removal waits for the next change, which usually replaces the row. No delete is then needed.
class UniqueUpserts final : public Operator {
 public:
  explicit UniqueUpserts(const KeyedRows& changes)
      : keys_(changes.keys), weight_cell_(changes.values.size() - 1), removed_key_(keys_.size()) {}

  void receive(const Record& record, int /*input*/) override {
    const Value* key = cells_of(record.key);
    const bool adds = cells_of(record.value)[weight_cell_].integer > 0;
    if (adds && removed_at_ && is_removed_key(key)) removed_at_.reset();
    flush();
    if (adds) return outlet().send(record);
    std::copy_n(key, keys_.size(), removed_key_.begin());
    removed_at_ = record.info.time;
  }

  Time advance(const Advance& advance) override {
    flush();
    return advance.watermark;
  }

  void flush() override {
    if (const std::optional<Time> time = std::exchange(removed_at_, std::nullopt))
      outlet().send({{.time = *time, .watermark = time_before_all}, key_of_removed(), nullptr});
  }

 private:
  // A record's key must not be a null pointer, even if it has no cells.
  [[nodiscard]] const void* key_of_removed() const {
    return removed_key_.empty() ? static_cast<const void*>(this) : removed_key_.data();
  }

  [[nodiscard]] bool is_removed_key(const Value* key) const {
    for (std::size_t index = 0; index < keys_.size(); ++index) {
      if (compare(keys_[index], key[index], removed_key_[index]) != 0) return false;
    }
    return true;
  }

  std::vector<DataType> keys_;
  std::size_t weight_cell_;
  Row removed_key_;
  std::optional<Time> removed_at_;
};

// `Before` is the key's packed row, or empty.
class Upserts final : public CollapsingOperator<std::string> {
 public:
  using PackedRows = std::vector<std::string>;

  Upserts(TaskContext& context, const OperatorNode& node, const KeyedRows& changes)
      : CollapsingOperator(context, node),
        keys_(changes.keys),
        key_objects_(row_objects(keys_)),
        packer_(without_weight(changes.values)),
        rows_(open('v', object_type<PackedRows>())),
        key_row_(key_objects_),
        row_(changes.values.size()) {}

  void receive(const Record& record, int /*input*/) override {
    append_row_key(keys_, cells_of(record.key), key_.erase());
    Entry& entry = rows_.update(key_);
    touch('v', entry);
    auto& rows = entry.as<PackedRows>();
    note_change(record, key_, rows.empty() ? std::string() : rows.back());
    packer_.pack(cells_of(record.value), packed_);
    if (cells_of(record.value)[row_.size() - 1].integer > 0) return rows.push_back(packed_);
    if (const auto removed = std::ranges::find(rows, packed_); removed != rows.end()) rows.erase(removed);
  }

 private:
  void send_change(const RecordInfo& info, const std::string& key, const std::string& before) override {
    Entry& entry = rows_.update(key);
    const PackedRows& rows = entry.as<PackedRows>();
    const bool exists = !rows.empty();
    const bool has_changed = exists ? rows.back() != before : !before.empty();
    exists ? packer_.unpack(rows.back(), row_.data()) : rows_.erase(entry);
    if (!has_changed) return;
    read_ordered(key_objects_.layout(), key, key_row_.get());
    outlet().send({info, key_row_.get(), exists ? row_.data() : nullptr});
  }

  std::vector<DataType> keys_;
  const ObjectType& key_objects_;
  RowPacker packer_;
  Store& rows_;
  Scratch key_row_;
  Row row_;
  std::string key_;
  std::string packed_;
};

}  // namespace

Edge add_change_splitter(Graph& graph, Edge input, std::size_t width) {
  const auto split = [width, row = Row()](const Record& record, const Outlet& outlet) mutable {
    for (const Value* cells = cells_of(record.value); const std::int64_t weight : {-1, 1}) {
      if (cells[width].boolean) {
        row.assign(cells, cells + width + 1);
        row.back() = Value::of_integer(weight);
        outlet.send({record.info, record.key, row.data()});
      }
      cells += width + 1;
    }
  };
  const Edge changes = graph.add_step("split changes", input, split);
  graph.operator_at(changes).updates_results = true;
  return changes;
}

Edge add_changes_of_table(Graph& graph, const KeyedRows& table, const std::string& name) {
  const ObjectType& rows = row_objects(table.values);
  const auto send = [change = Row(table.values.size() + 1)](const Outlet& outlet, const RecordInfo& info,
                                                            const void* old_row, const void* new_row) mutable {
    for (const auto& [row, weight] : {std::pair(old_row, -1), {new_row, 1}}) {
      if (row == nullptr) continue;
      *std::copy_n(cells_of(row), change.size() - 1, change.begin()) = Value::of_integer(weight);
      outlet.send({info, change.data(), change.data()});
    }
  };
  // All rows are in one group, so that a new row always replaces the old one.
  const Edge changes =
      add_regrouping(graph, table.partitioned(graph, name),
                     {.name = name,
                      .keys = row_objects(table.keys),
                      .values = rows,
                      .members = rows,
                      .assign = [&rows](const Record& row, void* kept) { rows.layout().assign(kept, row.value); },
                      .append_group = [](const void*, std::string&) {},
                      .send = send});
  graph.operator_at(changes).stores.front().summary += "; it keeps each row of the table until that is deleted";
  return changes;
}

Edge add_upserts_of_unique_rows(Graph& graph, const KeyedRows& changes) {
  const auto make = [changes](TaskContext&, const OperatorNode&) { return std::make_unique<UniqueUpserts>(changes); };
  return graph.add({"upsert", {changes.edge}, OperatorNode{.definition = define_operator(make)}});
}

Edge add_upserts(Graph& graph, const KeyedRows& changes, const StateOptions& options) {
  return add_row_operator(graph, "sql-upserts", options, {changes.partitioned(graph, options.name)},
                          row_objects(changes.keys), {&row_objects(changes.values).layout()},
                          [changes](TaskContext& context, const OperatorNode& node) {
                            return std::make_unique<Upserts>(context, node, changes);
                          });
}

}  // namespace millrace::detail::sql
