#include <string>
#include <vector>

#include <millrace/engine/operators/segments/key_batch.hpp>
#include <millrace/engine/operators/windows/aggregator.hpp>
#include <millrace/engine/operators/windows/grid.hpp>
#include <millrace/engine/operators/windows/nodes.hpp>
#include <millrace/engine/operators/windows/pane_key.hpp>
#include <millrace/engine/shuffle/frame_writer.hpp>
#include <millrace/state/object_map.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {
namespace {

constexpr std::size_t least_partials_to_send = 4096;
// A partial aggregate is sent once it has collected this many elements, which bounds its size.
constexpr std::size_t most_partial_elements = 4096;

// An entry's marks are the first and last values of its partial aggregate's span.
constexpr std::size_t span_first_mark = 0;
constexpr std::size_t span_last_mark = 1;

/// Aggregates records before a repartition. The traffic on the repartition topic then grows with the number of keys and
/// commits, and not with the number of records.
///
/// Records of one key are combined if they fall in the same pane. For sessions, they must fall in one interval that is
/// no longer than the gap. For sliding windows, they must have the same millisecond. The combiner has no store, because
/// it sends all its partial aggregates at each commit.
class Combiner final : public Operator {
 public:
  Combiner(TaskContext& context, WindowedAggregate aggregate)
      : aggregate_(std::move(aggregate)),
        aggregator_(*aggregate_.aggregator),
        on_grid_(aggregate_.shape.on_grid()),
        grid_(on_grid_ ? aggregate_.shape : tumbling(std::max(aggregate_.shape.gap, Duration(1))).shape()),
        frames_(context, aggregate_.name),
        partials_(aggregator_, context.state.budget()),
        send_at_size_(least_partials_to_send) {}

  void receive(const Record& record, int /*input*/) override {
    assign_key(record, key_);
    update(record, HashedKey(key_));
  }

  void receive_batch(Records records, int /*input*/) override {
    batch_.process(
        records, partials_, [this](const Record& record, std::string& key) { assign_key(record, key); },
        [this](const Record& record, const HashedKey& key) { update(record, key); });
  }

  Time advance(const Advance& advance) override {
    frames_.set_whole_from(advance.whole_from);
    watermark_unsent_ |= advance.watermark > std::exchange(watermark_, advance.watermark);
    if (watermark_ == time_after_all || held_.size() >= send_at_size_) send(watermark_);
    return watermark_;
  }

  [[nodiscard]] bool holds_output() const override { return !held_.empty() || watermark_unsent_; }

  void flush() override { send(time_after_all); }

 private:
  void assign_key(const Record& record, std::string& key) {
    pane_key::assign(key, pane_of(record));
    aggregator_.append_key_of(record, key);
  }

  [[nodiscard]] Span pane_of(const Record& record) const {
    return on_grid_ ? grid_.taking(record.info) : grid_.holding(record.info.time);
  }

  void update(const Record& record, const HashedKey& key) {
    const std::int64_t time = millis(record.info.time);
    Entry* entry = partials_.find(key);
    if (entry == nullptr) {
      entry = held_.emplace_back(&partials_.insert(key.bytes));
      const Span span = on_grid_ ? pane_key::span(key.bytes) : Span{time, time};
      entry->marks = {span.first, span.last};
    } else if (aggregate_.shape.is_session) {
      entry->marks = {std::min(entry->marks[span_first_mark], time), std::max(entry->marks[span_last_mark], time)};
    }
    partials_.will_change(*entry);
    aggregator_.add(entry->object(), record);

    // With `Emit::on_time`, each record may correct a result, so each record must be sent on its own.
    if (aggregate_.emit == Emit::on_time) {
      send(*entry);
      held_.clear();
    } else if (!collections_.empty() && has_more_elements_than(most_partial_elements, collections_, entry->object())) {
      std::erase(held_, entry);
      send(*entry);
    }
  }

  // Returns the watermark by which a partial aggregate must have been sent, because a window that needs it may then
  // close.
  [[nodiscard]] Time needed_by(const Entry& entry) const {
    const std::int64_t first = entry.marks[span_first_mark];
    return on_grid_ ? time_at(grid_.closing_time(first)) : time_at(first) + aggregate_.shape.lateness;
  }

  void send(Time due_by) {
    std::erase_if(held_, [&](Entry* entry) {
      if (needed_by(*entry) > due_by) return false;
      send(*entry);
      return true;
    });
    send_at_size_ = std::max(least_partials_to_send, 2 * held_.size());
    frames_.advance(watermark_);
    watermark_unsent_ = false;
  }

  void send(Entry& entry) {
    const Span span{entry.marks[span_first_mark], entry.marks[span_last_mark]};
    frames_.add({pane_key::record_key(entry.key()), span, entry.object()}, aggregator_.layout());
    partials_.erase(entry);
  }

  WindowedAggregate aggregate_;
  const Aggregator& aggregator_;
  const Collections& collections_ = aggregator_.traits().collections;
  bool on_grid_;
  Grid grid_;
  FrameWriter frames_;
  ObjectMap partials_;
  KeyBatch batch_;
  std::vector<Entry*> held_;
  std::size_t send_at_size_ = 0;
  Time watermark_ = time_before_all;
  bool watermark_unsent_ = false;
  std::string key_;
};

}  // namespace

Edge add_combining_repartition(Graph& graph, Edge input, const WindowedAggregate& aggregate) {
  auto make = [aggregate](TaskContext& context, const OperatorNode&) {
    return std::make_unique<Combiner>(context, aggregate);
  };
  const Edge writer =
      graph.add({"combine and repartition", {input}, OperatorNode{.definition = define_operator(std::move(make))}});
  return graph.add({"partial aggregates",
                    {},
                    RepartitionNode{.name = aggregate.name, .writer = writer.from, .partials = aggregate.aggregator}});
}

}  // namespace millrace::detail
