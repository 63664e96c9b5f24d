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
#include <millrace/engine/operators/segments/key_batch.hpp>
#include <millrace/engine/operators/timers/held_records.hpp>
#include <millrace/engine/operators/timers/timers.hpp>
#include <millrace/engine/shuffle/repartition.hpp>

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

  void receive(const Record& record, int input) override {
    if (input == 1) return keep(record);
    const bool ready = record.effective_time() < table_watermark_ && (as_of_ || held_.empty());
    ready ? look_up(record) : held_.hold(record, 0);
  }

  void receive_batch(Records records, int input) override {
    if (input == 0 && join_.refer) return Operator::receive_batch(records, input);
    const auto assign_key = [&](const Record& record, std::string& key) {
      key.clear();
      append_ordered((input == 0 ? join_.keys : join_.right_keys).layout(), record.key, key);
    };
    batch_.process(records, newest_.cached(), assign_key,
                   [&](const Record& record, const HashedKey& /*key*/) { receive(record, input); });
  }

  void flush() override { held_.flush(); }
  [[nodiscard]] RecordQueue* queue() override { return &held_; }

  Time advance(const Advance& advance) override {
    table_watermark_ = advance.inputs[1];
    Time first = held_.first_before(table_watermark_);
    for (; first < table_watermark_ && advance.effort > 0; first = held_.first_before(table_watermark_)) {
      --advance.effort;
      held_.release([this](const Record& record, int) { look_up(record); });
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

  void keep(const Record& row) {
    key_.clear();
    append_ordered(join_.right_keys.layout(), row.key, key_);
    if (!keys_.can_match(key_, 1)) return;
    Entry* newest = newest_.find(key_);
    const Time since = newest != nullptr ? time_at(newest->marks[effective_time_mark]) : time_before_all;
    const Time effective = as_of_ ? std::max(row.effective_time(), since) : time_before_all;
    const bool past_matters = effective > earliest_lookup_;
    if (past_matters && newest != nullptr && since < effective && newest->marks[deleted_mark] == 0) {
      Entry& old = older_.update(with_time(key_, effective));
      old.marks[effective_time_mark] = millis(since);
      join_.right.layout().assign(old.object(), newest->object());
      obsolete_.set(effective, key_);
    }
    if (row.value == nullptr && !past_matters) return newest != nullptr ? newest_.erase(*newest) : void();

    newest = &newest_.update(key_);
    newest->marks = {millis(effective), row.value == nullptr ? 1 : 0};
    row.value == nullptr ? obsolete_.set(effective, key_) : join_.right.layout().assign(newest->object(), row.value);
  }

  void forget(Time time, std::string_view key) {
    if (Entry* old = older_.find(with_time(key, time))) older_.erase(*old);
    Entry* newest = newest_.find(key);
    if (newest != nullptr && newest->marks == std::array<std::int64_t, 2>{millis(time), 1}) newest_.erase(*newest);
  }

  [[nodiscard]] const void* row_at(Time time) {
    Entry* row = newest_.find(key_);
    if (row != nullptr && time_at(row->marks[effective_time_mark]) > time)
      row = older_.scan_group(with_time(key_, time + Duration(1))).entry();
    const bool found =
        row != nullptr && time_at(row->marks[effective_time_mark]) <= time && row->marks[deleted_mark] == 0;
    return found ? row->object() : nullptr;
  }

  void look_up(const Record& record) {
    key_.clear();
    if (!join_.refer) append_ordered(join_.keys.layout(), record.key, key_);
    const bool has_key = join_.refer ? join_.refer(record, key_) : record.info.has_key;
    const void* row = has_key && keys_.can_match(key_, 0) ? row_at(record.effective_time()) : nullptr;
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
  const char* what = lookup == Lookup::as_of ? "stream-table" : lookup == Lookup::global ? "global" : "reference";
  const JoinSides sides(graph, join.name, join.right_keys, join.refer ? std::nullopt : std::optional(stream), table);
  if (lookup == Lookup::global) {
    table = add_repartition(graph, table,
                            {.name = join.name + "-right",
                             .keys = join.right_keys,
                             .values = join.right,
                             .use = RepartitionNode::Use::routed,
                             .broadcast = true});
  } else {
    stream = join.partition(graph, stream, 0);
    table = join.partition(graph, table, 1);
  }
  auto make = [join, lookup, sides](TaskContext& context, const OperatorNode&) {
    return std::make_unique<LookupJoin>(context, join, lookup == Lookup::as_of, sides);
  };
  return graph.add({join.label(what) + " " + join.name,
                    {stream, table},
                    OperatorNode{.definition = define_operator(make),
                                 .stores = {join.store(what)},
                                 .only_buffers = true,
                                 .time_based = lookup == Lookup::as_of,
                                 .emits_only_for_records = true,
                                 .timed_by_first = true,
                                 .follows_first_watermark = true,
                                 .needs_keys = !join.refer,
                                 .keyless_inputs = join.keyless_sides(),
                                 .table_inputs = {1},
                                 .keeps_left_keys = true}});
}

}  // namespace millrace::detail
