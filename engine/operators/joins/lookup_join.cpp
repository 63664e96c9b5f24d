// The parts of the store, besides those in engine/operators/timers/held_records.cpp:
//
//   'r'  key: the row's key; marks: the row's effective time, and 1 for a delete; object: the newest row
//   'o'  key: the row's key, then the time at which the row was replaced, sortable; marks: the row's effective time;
//        object: an older row, which a record may still need
//   'x'  timers at which an older row or a delete can be erased, whose id is the row's key
#include <algorithm>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/engine/context/context.hpp>
#include <millrace/engine/operators/joins/join.hpp>
#include <millrace/engine/operators/joins/join_keys.hpp>
#include <millrace/engine/operators/joins/join_reader.hpp>
#include <millrace/engine/operators/segments/key_batch.hpp>
#include <millrace/engine/operators/timers/held_records.hpp>
#include <millrace/engine/operators/timers/queue_layout.hpp>
#include <millrace/engine/operators/timers/timers.hpp>

namespace millrace::detail {
namespace {

/// Looks up each record of a stream in a table. A record waits until the table's watermark shows that no row which it
/// should see is still to come.
class LookupJoin final : public Operator {
 public:
  LookupJoin(TaskContext& context, const Join& join, bool as_of, const JoinSides& sides)
      : join_(join),
        keys_(context, sides),
        as_of_(as_of),
        held_(context, join.name, join.keys,
              {{&join.left, as_of ? InputSpec::Kind::records : InputSpec::Kind::arrivals}}),
        newest_(context.state.open(join.name, 'r', join.right)),
        older_(context.state.open(join.name, 'o', join.right)),
        obsolete_(context.state, join.name, 'x') {}

  void receive(const Record& record, int input) override { take(record, input, key_of(record)); }

  void receive_batch(Records records, int input) override {
    batch_.process(
        records, newest_.cached(), [this](const Record& record, std::string& key) { assign_key(record, key); },
        [&](const Record& record, const HashedKey& key) { take(record, input, key); });
  }

  void flush() override { held_.flush(); }
  [[nodiscard]] RecordQueue* queue() override { return &held_; }

  Time advance(const Advance& advance) override {
    table_watermark_ = advance.inputs[1];
    Time first = held_.first_before(table_watermark_);
    for (; first < table_watermark_ && advance.effort > 0; first = held_.first_before(table_watermark_)) {
      --advance.effort;
      held_.release([this](const Record& record, int) { look_up(record, key_of(record)); });
    }
    earliest_lookup_ = held_.first_before(advance.inputs[0]);
    held_.close_cursor();
    const Time limit = earliest_lookup_ == time_after_all ? time_after_all : earliest_lookup_ + Duration(1);
    obsolete_.fire_before(limit, advance.effort, [this](Time time, std::string_view key) { forget(time, key); });
    return earliest_lookup_;
  }

  [[nodiscard]] Time due_at() const override { return std::min(held_.due_at(), obsolete_.due_at()); }

 private:
  static constexpr std::size_t effective_time_mark = 0;
  static constexpr std::size_t deleted_mark = 1;

  std::string_view with_time(std::string_view key, Time time) {
    wire::append_sortable(millis(time), versioned_.assign(key));
    return versioned_;
  }

  void assign_key(const Record& record, std::string& key) const {
    key.clear();
    append_ordered(join_.keys.layout(), record.key, key);
  }

  HashedKey key_of(const Record& record) {
    assign_key(record, key_);
    return HashedKey(key_);
  }

  void take(const Record& record, int input, const HashedKey& key) {
    if (input == 1) return keep(record, key);
    const bool ready = record.effective_time() < table_watermark_ && (as_of_ || held_.empty());
    ready ? look_up(record, key) : held_.hold(record, 0);
  }

  void keep(const Record& row, const HashedKey& key) {
    if (!keys_.can_match(key.bytes, 1)) return;
    Entry* newest = newest_.find(key);
    const Time since = newest != nullptr ? time_at(newest->marks[effective_time_mark]) : time_before_all;
    const Time effective = as_of_ ? std::max(row.effective_time(), since) : time_before_all;
    const bool past_matters = effective > earliest_lookup_;
    if (past_matters && newest != nullptr && since < effective && newest->marks[deleted_mark] == 0) {
      Entry& old = older_.update(with_time(key.bytes, effective));
      old.marks[effective_time_mark] = millis(since);
      join_.right.layout().assign(old.object(), newest->object());
      obsolete_.set(effective, key.bytes);
    }
    if (row.value == nullptr && !past_matters) return newest != nullptr ? newest_.erase(*newest) : void();

    newest = &newest_.update(key);
    newest->marks = {millis(effective), row.value == nullptr ? 1 : 0};
    row.value == nullptr ? obsolete_.set(effective, key.bytes)
                         : join_.right.layout().assign(newest->object(), row.value);
  }

  void forget(Time time, std::string_view key) {
    if (Entry* old = older_.find(with_time(key, time))) older_.erase(*old);
    Entry* newest = newest_.find(key);
    if (newest != nullptr && newest->marks == std::array<std::int64_t, 2>{millis(time), 1}) newest_.erase(*newest);
  }

  [[nodiscard]] const void* row_at(const HashedKey& key, Time time) {
    Entry* row = newest_.find(key);
    if (row != nullptr && time_at(row->marks[effective_time_mark]) > time)
      row = older_.scan_group(with_time(key.bytes, time + Duration(1))).entry();
    const bool found =
        row != nullptr && time_at(row->marks[effective_time_mark]) <= time && row->marks[deleted_mark] == 0;
    return found ? row->object() : nullptr;
  }

  void look_up(const Record& record, const HashedKey& key) {
    const bool can_match = record.info.has_key && keys_.can_match(key.bytes, 0);
    const void* row = can_match ? row_at(key, record.effective_time()) : nullptr;
    if (join_.yields(true, row != nullptr)) join_.combine(outlet(), record.info, record.key, record.value, row);
  }

  Join join_;
  JoinKeys keys_;
  bool as_of_;
  HeldRecords held_;
  Store& newest_;
  Store& older_;
  Timers obsolete_;
  Time table_watermark_ = time_before_all;
  /// No held or future record of the stream has an effective time before this.
  Time earliest_lookup_ = time_before_all;
  KeyBatch batch_;
  std::string key_;
  std::string versioned_;
};

}  // namespace

Edge add_lookup_join(Graph& graph, Edge stream, Edge table, const Join& join, Lookup lookup) {
  if (lookup == Lookup::global) return add_global_join(graph, stream, table, join);
  const bool as_of = lookup == Lookup::as_of;
  const char* what = as_of ? "stream-table" : "reference";
  const JoinSides sides(graph, join.name, join.right_keys, stream, table);
  OperatorNode node = join.lookup_node(what, [join, as_of, sides](TaskContext& context, const OperatorNode&) {
    return std::make_unique<LookupJoin>(context, join, as_of, sides);
  });
  node.time_based = as_of;
  make_rows_readable(node, join.right_keys, {{"right", 'r', &join.right, JoinedRows::Form::marks_deletes}});
  stream = join.partition(graph, stream, 0);
  table = join.partition(graph, table, 1);
  const Edge edge = graph.add({join.label(what) + " " + join.name, {stream, table}, std::move(node)});
  return with_layout(graph, edge, {&join.keys, held_record_parts() + keyed_parts("ro") + keyed_timers("x")});
}

}  // namespace millrace::detail
