// The parts of the store:
//
//   'v'  key: a row's key; marks: the time at which the row is deleted
//   'x'  timers at those times, whose id is the row's key
#include <millrace/codec/binary/ordered.hpp>
#include <millrace/engine/context/context.hpp>
#include <millrace/engine/operators/timers/timers.hpp>
#include <millrace/engine/operators/windows/nodes.hpp>
#include <millrace/engine/operators/windows/window_layout.hpp>

namespace millrace::detail {
namespace {

/// Passes rows on at once, and deletes each a while after its final value. Unlike a table's `ttl`, it holds no row
/// back, because an early result has the time of its window's end.
class RowExpiry final : public Operator {
 public:
  RowExpiry(TaskContext& context, const StoreDescription& store, const ObjectType& keys, RowIsFinal is_final)
      : store_(store),
        keys_(keys),
        is_final_(is_final),
        expiries_(context.state.open(store.name, 'v', object_type<std::monostate>())),
        timers_(context.state, store.name, 'x'),
        key_object_(keys) {}

  void receive(const Record& row, int /*input*/) override {
    if (row.value != nullptr && is_final_(row.value)) {
      append_ordered(keys_.layout(), row.key, key_.erase());
      // Cumulating windows share a row. Its earlier result must expire first, even if the timer has not fired yet.
      if (Entry* earlier = expiries_.find(key_); earlier != nullptr && time_at(earlier->marks[0]) < row.info.time)
        expire(*earlier);
      const Time expiry = row.info.time + *store_.retention;
      expiries_.put(key_).marks[0] = millis(expiry);
      timers_.set(expiry, key_);
    }
    outlet().send(row);
  }

  Time advance(const Advance& advance) override {
    return timers_.fire_before(advance.watermark, advance.effort, [this](Time time, std::string_view key) {
      if (Entry* entry = expiries_.find(key); entry != nullptr && entry->marks[0] == millis(time)) expire(*entry);
    });
  }

  [[nodiscard]] Time due_at() const override { return timers_.due_at(); }

 private:
  void expire(Entry& entry) {
    const Time time = time_at(entry.marks[0]);
    read_ordered(keys_.layout(), entry.key(), key_object_.get());
    const RecordInfo info{.time = time, .watermark = time, .origin = {store_.name, 0, millis(time), entry.key()}};
    outlet().send({info, key_object_.get(), nullptr});
    expiries_.erase(entry);
  }

  const StoreDescription& store_;
  const ObjectType& keys_;
  RowIsFinal is_final_;
  Store& expiries_;
  Timers timers_;
  Scratch key_object_;
  std::string key_;
};

}  // namespace

Edge add_row_expiry(Graph& graph, Edge rows, Edge windows, Duration retention, const ObjectType& keys,
                    RowIsFinal is_final) {
  check_duration("the retention of to_table()", retention, Duration(1));
  const std::string name = graph.operator_at(windows).stores.front().name + "-expiry";
  StoreDescription store = describe_store(name, {"row-expiry", "the expiry times"}, keys.layout(), {});
  store.retention = retention;
  const auto make = [&keys, is_final](TaskContext& context, const OperatorNode& node) {
    return std::make_unique<RowExpiry>(context, node.stores.front(), keys, is_final);
  };
  const Edge edge =
      graph.add({"expire " + name,
                 {rows},
                 OperatorNode{.definition = define_operator(make), .stores = {std::move(store)}, .time_based = true}});
  // A row's key starts with the key of its window.
  const OperatorNode& source = graph.operator_at(windows);
  const StateLayout layout{.keys = window_layout(source).keys,
                           .rules = keyed_parts("v") + keyed_timers("x"),
                           .placed_like = source.stores.front().name};
  return with_layout(graph, edge, layout);
}

}  // namespace millrace::detail
