// Besides the parts of a `Processor` and those in frame_queue.cpp, the store has:
//
//   'v'  key: the record's key; object: a tuple of its `FrameState`, the back of its queue, and its latest result
//
// If the frame has a range, each key has one timer. It fires by the time that the whole front has left the frame.
// Otherwise a key has a timer if there is a time to live. The entry's first mark is then 1, and its second is the time
// of its latest record.
#include <millrace/engine/operators/over/over.hpp>

#include <fmt/format.h>

#include <millrace/engine/operators/over/frame_queue.hpp>
#include <millrace/engine/operators/processors/processor.hpp>
#include <millrace/engine/operators/processors/processor_layout.hpp>

namespace millrace::detail {
namespace {

class OverOperator final : public Processor {
 public:
  OverOperator(TaskContext& context, const OperatorNode& node, const OverAggregate& aggregate)
      : Processor(context, node, *aggregate.rows.keys,
                  {{aggregate.values, aggregate.frame.has_peers ? InputSpec::Kind::peers : InputSpec::Kind::records}}),
        aggregate_(aggregate),
        frame_(aggregate.frame),
        heads_(open(StoredRows::part, *aggregate.rows.objects)),
        fields_(aggregate.rows.objects->layout().layout().fields),
        queue_(context, aggregate) {
    allow_long_timer_chains();
  }

 private:
  [[nodiscard]] bool has_range() const { return frame_.range != unlimited; }
  [[nodiscard]] FrameQueue::Head head_in(Entry& entry) const {
    return {entry.key(), as<FrameState>(fields_[0].in(entry.object())), fields_[1].in(entry.object())};
  }

  // A record whose peers are still queued is added now, and queued again behind them to get its result.
  void process(const Record& record, int /*input*/) override {
    Entry& entry = heads_.update(bytes_of(record.key));
    heads_.cached().prefetch(HashedKey(held().next_key()), aggregate_.rows.objects->size());
    void* const result = fields_[2].in(entry.object());
    if (!held().is_second_release()) {
      add(head_in(entry), record);
      if (!has_range() && aggregate_.time_to_live) keep_alive(entry);
      aggregate_.finish(queue_.total(head_in(entry)), result);
      if (frame_.has_peers && held().hold_behind_peers()) return;
    }
    if (has_range() && effective_time() - frame_.range < whole_from_)
      return note_partial_result(context_.counters, name(), effective_time() - frame_.range, whole_from_);
    // The next key's entry has been loaded by now. What it points to can load while this result is written.
    if (Entry* next = heads_.cached().find(held().next_key())) FrameQueue::prefetch(head_in(*next));
    aggregate_.send(outlet(), record, result);
  }

  void add(const FrameQueue::Head& head, const Record& record) {
    const Time time = effective_time();
    queue_.push(head, record, time);
    if (has_range() && head.state.size == 1) set_timer(time + frame_.range, head.key);
    while (head.state.size > frame_.records || (has_range() && FrameQueue::oldest_time(head) < time - frame_.range))
      queue_.pop(head);
  }

  void keep_alive(Entry& entry) {
    entry.marks[1] = millis(effective_time());
    if (std::exchange(entry.marks[0], 1) == 0) set_timer(effective_time() + *aggregate_.time_to_live, entry.key());
  }

  void expire(Entry& entry, Time now) {
    if (!aggregate_.time_to_live) return void(entry.marks[0] = 0);
    const Time expiry = time_at(entry.marks[1]) + *aggregate_.time_to_live;
    if (expiry > now) return set_timer(expiry, entry.key());
    queue_.clear(head_in(entry));
    heads_.erase(entry);
  }

  // The records that are still to come are later than the timer, so they need nothing from `range` before it.
  void on_timer(const RecordInfo& info, std::string_view key) override {
    Entry& entry = heads_.update(key);
    if (!has_range()) return expire(entry, info.time);
    const FrameQueue::Head head = head_in(entry);
    for (int left = most_popped_at_once; left > 0 && head.state.size > 0; --left) {
      if (FrameQueue::oldest_time(head) > info.time - frame_.range) break;
      queue_.pop(head);
    }
    head.state.size > 0 ? set_timer(FrameQueue::end_of_front(head) + frame_.range, key) : heads_.erase(entry);
  }

  void on_advance(const Advance& advance) override {
    if (!has_range()) return;
    whole_from_ = advance.whole_from;
    advance.look_back(frame_.range);
  }

  static constexpr int most_popped_at_once = 16;

  const OverAggregate& aggregate_;
  const OverFrame& frame_;
  Store& heads_;
  const std::vector<Field>& fields_;
  FrameQueue queue_;
  Time whole_from_ = time_before_all;
};

class OverDefinition final : public OperatorDefinition {
 public:
  explicit OverDefinition(OverAggregate aggregate) : aggregate_(std::move(aggregate)) {}

  [[nodiscard]] std::unique_ptr<Operator> make(TaskContext& context, const OperatorNode& node) const override {
    return std::make_unique<OverOperator>(context, node, aggregate_);
  }

  [[nodiscard]] RangeInput input_for(const OperatorNode& node, const RangeRequest& request) const override {
    if (aggregate_.frame.range == unlimited) return OperatorDefinition::input_for(node, request);
    TimeRange records = request.results;
    records.from = shifted(records.from, -aggregate_.frame.range);
    return {records, records_within(request.results)};
  }

 private:
  OverAggregate aggregate_;
};

}  // namespace

Edge add_over(Graph& graph, Edge input, const OverAggregate& aggregate) {
  const std::string frame = describe(aggregate.frame);
  if (is_bounded(aggregate.frame) && !aggregate.merge) {
    throw SetupError(
        fmt::format("aggregate '{}' needs a merge function, since records leave its frame, {}", aggregate.name, frame));
  }
  const Type& key = aggregate.rows.keys->layout();
  StoreDescription store =
      describe_store(aggregate.name, {"over-" + aggregate.kind}, key, {&aggregate.rows.objects->layout()});
  store.signature.parameters["frame"] = frame;
  store.summary = fmt::format("{} over {} by key {}", aggregate.kind, frame, signature(key));
  add_element_kinds(aggregate.collections, store.kinds);
  store.rows = aggregate.rows;
  store.types = aggregate.types;
  const Edge edge =
      add_processor(graph, aggregate.kind + " over", {input}, std::move(store), Ordering::always, ResultKeys::same, {});
  OperatorNode& node = graph.operator_at(edge);
  node.definition = std::make_shared<OverDefinition>(aggregate);
  node.queues = &aggregate.values->layout();
  node.key_objects = aggregate.rows.keys;
  node.value_objects = aggregate.values;
  node.withholds_partial = aggregate.frame.range != unlimited;
  return with_layout(graph, edge, processor_layout(*aggregate.rows.keys, "vnd"));
}

}  // namespace millrace::detail
