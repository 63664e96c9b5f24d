// Rows are combined into partial aggregates before their repartition, and those are merged after it. The store has:
//
//   'v'  key: the group; marks: 1; object: its `Accumulators`, whose `ValueCounts` stay empty
//   'e'  key: the group, the number of a call as a varint, and a value of that call; marks: as in `ValueCounts`. The
//        value's bytes are inverted for MAX, so that the extreme comes first
#include <millrace/sql/operators/group_aggregate.hpp>

#include <algorithm>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/core/system_fault.hpp>
#include <millrace/engine/operators/segments/key_batch.hpp>
#include <millrace/engine/shuffle/repartition.hpp>

namespace millrace::detail::sql {
namespace {

struct Grouping {
  std::string name;
  std::vector<DataType> keys;
  std::size_t weight_cell;
  std::shared_ptr<const Accumulators> accumulators;
  bool takes_removals;
  bool expires;
};

class LocalAggregate final : public Operator {
 public:
  LocalAggregate(TaskContext& context, Grouping grouping)
      : grouping_(std::move(grouping)),
        accumulators_(*grouping_.accumulators),
        partition_(context.partition),
        keeps_changes_apart_(grouping_.takes_removals && grouping_.expires && context.environment.live()),
        partials_(accumulators_, context.state.budget()),
        key_row_(row_objects(grouping_.keys)) {}

  void receive(const Record& record, int /*input*/) override {
    assign_key(record, key_);
    add(record, HashedKey(key_));
  }

  void receive_batch(Records records, int /*input*/) override {
    batch_.process(
        records, partials_, [this](const Record& record, std::string& key) { assign_key(record, key); },
        [this](const Record& record, const HashedKey& key) { add(record, key); });
  }

  // A partial aggregate may grow with each row, so the rows are limited as well as the groups.
  Time advance(const Advance& advance) override {
    constexpr std::size_t most_groups = 32'768;
    constexpr std::size_t most_rows = 262'144;
    // Without keys there is a result even if there was no row.
    if (advance.watermark == time_after_all && grouping_.keys.empty() && !has_started_) start_partial({});
    if (advance.watermark == time_after_all || held_.size() >= most_groups || rows_ >= most_rows) flush();
    return advance.watermark;
  }

  [[nodiscard]] bool holds_output() const override { return !held_.empty(); }

  void flush() override {
    const Type& keys = row_objects(grouping_.keys).layout();
    for (Entry* partial : std::exchange(held_, {})) {
      read_ordered(keys, partial->key(), key_row_.get());
      const RecordInfo info{
          .time = time_at(partial->marks[0]), .watermark = time_before_all, .origin = {grouping_.name, partition_}};
      outlet().send({info, key_row_.get(), partial->object()});
      partials_.erase(*partial);
    }
    rows_ = 0;
  }

 private:
  void assign_key(const Record& record, std::string& key) const {
    append_row_key(grouping_.keys, cells_of(record.key), key.erase());
  }

  // The first mark is the latest time of the partial aggregate's rows.
  Entry& start_partial(std::string_view key) {
    Entry& partial = *held_.emplace_back(&partials_.insert(key));
    partial.marks[0] = millis(time_before_all);
    has_started_ = true;
    return partial;
  }

  void add(const Record& record, const HashedKey& key) {
    Entry* partial = partials_.find(key);
    if (partial == nullptr) partial = &start_partial(key.bytes);
    partial->marks[0] = std::max(partial->marks[0], millis(record.info.time));
    partials_.will_change(*partial);
    accumulators_.add(partial->object(), record, cells_of(record.value)[grouping_.weight_cell].integer);
    ++rows_;
    // An expired group ignores a removal and starts afresh with an addition, so the two must not cancel out here.
    if (keeps_changes_apart_) flush();
  }

  Grouping grouping_;
  const Accumulators& accumulators_;
  std::int32_t partition_;
  bool keeps_changes_apart_;
  ObjectMap partials_;
  std::vector<Entry*> held_;
  std::size_t rows_ = 0;
  bool has_started_ = false;
  KeyBatch batch_;
  Scratch key_row_;
  std::string key_;
};

class GlobalAggregate final : public RowOperator {
 public:
  GlobalAggregate(TaskContext& context, const OperatorNode& node, Grouping grouping)
      : RowOperator(context, node),
        grouping_(std::move(grouping)),
        accumulators_(*grouping_.accumulators),
        result_types_(accumulators_.result_types()),
        groups_(open('v', accumulators_)),
        values_(open('e', object_type<std::monostate>())),
        old_row_(grouping_.keys.size() + result_types_.size() + 1),
        new_row_(old_row_.size()) {
    old_row_.back() = Value::of_integer(-1);
    new_row_.back() = Value::of_integer(1);
  }

  // A partial aggregate has many rows, so it must not become a dead letter.
  void receive(const Record& partial, int /*input*/) override try { merge(partial); } catch (const Error& error) {
    if (is_system_fault(error)) throw;
    throw SystemFault(error.what());
  }

 private:
  void on_expiry(std::string_view group) override { values_.erase_all(group); }

  void merge(const Record& partial) {
    append_row_key(grouping_.keys, cells_of(partial.key), key_.erase());
    Entry& group = groups_.update(key_);
    const bool existed = std::exchange(group.marks[0], 1) != 0 && make_row(partial, group, old_row_);
    accumulators_.merge(group.object(), partial.value);
    for (std::size_t number = 0; const Accumulators::Slot& slot : accumulators_.slots()) {
      if (slot.values && slot.bit == 1) {
        const auto& changes = as<ValueCounts>(slot.values_in(partial.value));
        wire::append_varint(number, value_key_.assign(key_));
        grouping_.takes_removals ? count_values(slot, changes, group.object())
                                 : add_values(slot, changes, group.object());
      }
      ++number;
    }
    const bool exists = make_row(partial, group, new_row_);
    exists ? touch('v', group) : groups_.erase(group);
    // Rows from before the group expired may have been removed in place of its own, whose values are then left.
    if (!exists && expires()) values_.erase_all(key_);
    if (existed && exists && has_same_results()) return;
    RecordInfo info = partial.info;
    info.origin = {name_, 0, offset_of_group, key_};
    if (existed) outlet().send({info, partial.key, old_row_.data()});
    if (exists) outlet().send({info, partial.key, new_row_.data()});
  }

  // Returns false if the group has no rows, unless it is the one group of a query without keys.
  bool make_row(const Record& partial, Entry& group, Row& row) const {
    if (Accumulators::rows_in(group.object()) < (grouping_.keys.empty() ? 0 : 1)) return false;
    accumulators_.finish(group.object(), std::copy_n(cells_of(partial.key), grouping_.keys.size(), row.data()));
    return true;
  }

  [[nodiscard]] bool has_same_results() const {
    std::size_t cell = grouping_.keys.size();
    return std::ranges::all_of(result_types_, [&](const DataType& type) {
      const std::size_t at = cell++;
      return type.is_comparable() && compare(type, old_row_[at], new_row_[at]) == 0;
    });
  }

  // These two need `value_key_` to have the group and the call's number.
  void add_values(const Accumulators::Slot& first, const ValueCounts& added, void* group) {
    const std::size_t prefix = value_key_.size();
    for (const auto& [value, bits] : added) {
      const Entry* known = values_.find(value_key_.erase(prefix).append(value));
      const std::int64_t new_bits = known != nullptr ? bits & ~known->marks[0] : bits;
      if (new_bits == 0) continue;
      values_.update(value_key_).marks[0] |= new_bits;
      for (const Accumulators::Slot& slot : accumulators_.slots()) {
        if (slot.values == first.values && (slot.bit & new_bits) != 0) slot.add_encoded(slot.state_in(group), value, 1);
      }
    }
  }

  // A function gets a value when the group's first row with it comes, and loses it when the last one goes.
  void count_values(const Accumulators::Slot& slot, const ValueCounts& changes, void* group) {
    const bool subtracts = slot.call.function->retraction == AggregateFunction::Retraction::subtraction;
    const bool is_inverted = slot.call.name == "MAX";
    const std::size_t prefix = value_key_.size();
    bool has_lost_value = false;
    for (const auto& [value, change] : changes) {
      invert_if(is_inverted, value_key_.erase(prefix).append(value), prefix);
      if (change == 0) continue;
      Entry& entry = values_.update(value_key_);
      const bool was_there = entry.marks[0] > 0;
      const bool is_there = (entry.marks[0] += change) > 0;
      if (!is_there) values_.erase(entry);
      if (is_there != was_there && (is_there || subtracts))
        slot.add_encoded(slot.state_in(group), value, is_there ? 1 : -1);
      has_lost_value |= was_there && !is_there;
    }
    if (!has_lost_value || subtracts) return;
    const ObjectType& states = slot.call.function->states;
    states.layout().assign(slot.state_in(group), Scratch(states).get());
    if (const Entry* first = values_.scan(value_key_.erase(prefix), prefix).entry()) {
      std::string value(first->key().substr(prefix));
      invert_if(is_inverted, value, 0);
      slot.add_encoded(slot.state_in(group), value, 1);
    }
  }

  static void invert_if(bool inverts, std::string& bytes, std::size_t from) {
    for (; inverts && from < bytes.size(); ++from) bytes[from] = static_cast<char>(~bytes[from]);
  }

  Grouping grouping_;
  const Accumulators& accumulators_;
  std::vector<DataType> result_types_;
  Store& groups_;
  Store& values_;
  Row old_row_;
  Row new_row_;
  std::string key_;
  std::string value_key_;
};

}  // namespace

Edge add_group_aggregate(Graph& graph, const KeyedRows& input, const StateOptions& options,
                         const std::shared_ptr<const Accumulators>& accumulators) {
  const Grouping grouping{options.name,
                          input.keys,
                          input.values.size() - 1,
                          accumulators,
                          accumulators->use() == Accumulators::Use::updated_groups,
                          options.time_to_live.has_value()};
  const auto make_local = [grouping](TaskContext& context, const OperatorNode&) {
    return std::make_unique<LocalAggregate>(context, grouping);
  };
  const Edge partials = graph.add({"combine", {input.edge}, OperatorNode{.definition = define_operator(make_local)}});
  const ObjectType& keys = row_objects(input.keys);
  return add_row_operator(graph, "sql-groups", options,
                          {add_repartition(graph, partials, {options.name, keys, *accumulators})}, keys,
                          {&accumulators->layout()}, [grouping](TaskContext& context, const OperatorNode& node) {
                            return std::make_unique<GlobalAggregate>(context, node, grouping);
                          });
}

}  // namespace millrace::detail::sql
