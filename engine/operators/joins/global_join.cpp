// The parts of the store, besides those in engine/operators/timers/held_records.cpp. Only the first task has them:
//
//   'r'  key: the row's key; object: the row
//   'l'  one entry, with an empty key; marks: the table's watermark, which says whether the table has been loaded
//
// Up to format 5, every task had all the rows in 'r'. The other tasks erase theirs when they start.
#include <millrace/codec/binary/ordered.hpp>
#include <millrace/engine/context/context.hpp>
#include <millrace/engine/operators/joins/join.hpp>
#include <millrace/engine/operators/joins/join_keys.hpp>
#include <millrace/engine/operators/joins/join_reader.hpp>
#include <millrace/engine/operators/timers/held_records.hpp>
#include <millrace/engine/operators/timers/queue_layout.hpp>
#include <millrace/engine/shuffle/repartition.hpp>

namespace millrace::detail {
namespace {

/// Looks up each record of a stream in a table of which the sub-topology's first task keeps all rows.
class GlobalJoin final : public Operator {
 public:
  GlobalJoin(TaskContext& context, const Join& join, const JoinSides& sides)
      : join_(join),
        keys_(context, sides),
        held_(context, join.name, join.keys, {{&join.left, InputSpec::Kind::arrivals}}),
        is_first_task_(context.partition == 0),
        own_(open_table(context.state)),
        global_state_(context.global_state) {}

  void receive(const Record& record, int input) override {
    if (input == 1) return is_first_task_ ? keep(record) : void();
    held_.empty() && record.effective_time() < table_watermark() ? look_up(record) : held_.hold(record, 0);
  }

  bool prepare(std::size_t& effort) override {
    if (is_first_task_) return true;
    for (Store::Cursor copy = own_.rows->scan(erased_to_); copy.entry() != nullptr; copy.next()) {
      erased_to_ = copy.entry()->key();
      if (effort == 0) return false;
      --effort;
      own_.rows->erase(*copy.entry());
    }
    return true;
  }

  Time advance(const Advance& advance) override {
    if (is_first_task_ && advance.inputs[1] > table_watermark())
      own_.progress->update("").marks[0] = millis(advance.inputs[1]);
    advanced_to_ = table_watermark();
    for (; advance.effort > 0 && held_.first_before(advanced_to_) < advanced_to_; --advance.effort)
      held_.release([this](const Record& record, int) { look_up(record); });
    const Time passed = held_.first_before(advance.inputs[0]);
    held_.close_cursor();
    return passed;
  }

  void flush() override { held_.flush(); }
  [[nodiscard]] RecordQueue* queue() override { return &held_; }
  [[nodiscard]] Time due_at() const override { return held_.due_at(); }

  [[nodiscard]] bool works_in_background() const override { return !is_first_task_; }
  [[nodiscard]] bool needs_turn() const override { return table_watermark() > advanced_to_; }
  [[nodiscard]] bool saturated() const override { return table() == nullptr; }

 private:
  struct Table {
    Store* rows = nullptr;
    Store* progress = nullptr;
    /// What `progress` held when it was last read. An idle task must not keep loading that entry into a full cache.
    mutable Time watermark = time_before_all;
  };

  [[nodiscard]] Table open_table(TaskState& state) const {
    return {&state.open(join_.name, 'r', join_.right), &state.open(join_.name, 'l', object_type<std::monostate>())};
  }

  // Returns null while this thread cannot read the first task's state.
  [[nodiscard]] const Table* table() const {
    if (is_first_task_) return &own_;
    if (global_state_ == nullptr || global_state_->state == nullptr) return nullptr;
    if (std::exchange(opened_version_, global_state_->version) != global_state_->version)
      shared_ = open_table(*global_state_->state);
    return &shared_;
  }

  [[nodiscard]] Time table_watermark() const {
    const Table* rows = table();
    if (rows == nullptr) return time_before_all;
    if (rows->watermark == time_after_all) return time_after_all;
    const Entry* saved = rows->progress->find("");
    return rows->watermark = saved != nullptr ? time_at(saved->marks[0]) : time_before_all;
  }

  void keep(const Record& row) {
    key_.clear();
    append_ordered(join_.right_keys.layout(), row.key, key_);
    if (!keys_.can_match(key_, 1)) return;
    if (row.value != nullptr) return join_.right.layout().assign(own_.rows->put(key_).object(), row.value);
    if (Entry* deleted = own_.rows->find(key_)) own_.rows->erase(*deleted);
  }

  void look_up(const Record& record) {
    const bool has_key = join_.assign_right_key(record, key_) && keys_.can_match(key_, 0);
    Entry* row = has_key ? table()->rows->find(key_) : nullptr;
    if (!join_.yields(true, row != nullptr)) return;
    join_.combine(outlet(), record.info, record.key, record.value, row != nullptr ? row->object() : nullptr);
  }

  Join join_;
  JoinKeys keys_;
  HeldRecords held_;
  bool is_first_task_;
  Table own_;
  const GlobalState* global_state_;
  /// The first task's stores, as of that version of `global_state_`.
  mutable Table shared_;
  mutable std::uint64_t opened_version_ = 0;
  /// The table's watermark at the last call of `advance`.
  Time advanced_to_ = time_before_all;
  std::string erased_to_;
  std::string key_;
};

void move_global_table(StoreMove& move) {
  if (move.old_task() != 0) return;
  for (const char part : {'r', 'l'})
    move.scan(part, "", [&](std::string_view key, std::string_view value) { move.put(0, part, key, value); });
}

}  // namespace

Edge add_global_join(Graph& graph, Edge stream, Edge table, const Join& join) {
  const JoinSides sides(graph, join.name, join.right_keys, join.refer ? std::nullopt : std::optional(stream), table);
  table = add_repartition(graph, table,
                          {.name = join.name + "-right",
                           .keys = join.right_keys,
                           .values = join.right,
                           .use = RepartitionNode::Use::routed,
                           .partitioner = [](const Record& /*row*/, std::int32_t /*partitions*/) { return 0; }});
  OperatorNode node = join.lookup_node("global", [join, sides](TaskContext& context, const OperatorNode&) {
    return std::make_unique<GlobalJoin>(context, join, sides);
  });
  node.stores.front().is_global = true;
  make_rows_readable(node, join.right_keys, {{"right", 'r', &join.right}});
  const Edge edge = graph.add({join.label("global") + " " + join.name, {stream, table}, std::move(node)});
  return with_layout(
      graph, edge,
      {.keys = &join.keys, .rules = held_record_parts() + PartRules{{"rl", move_global_table}}, .fits_any_task = true});
}

}  // namespace millrace::detail
