#include <millrace/engine/operators/windows/combiner.hpp>

#include <millrace/engine/operators/windows/pane_key.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {
namespace {

constexpr std::size_t least_partials_to_send = 4096;

// An entry's marks are the span of its partial aggregate.
constexpr std::size_t span_first_mark = 0;
constexpr std::size_t span_last_mark = 1;

}  // namespace

Combiner::Combiner(TaskContext& context, WindowedAggregate aggregate)
    : aggregate_(std::move(aggregate)),
      aggregator_(*aggregate_.aggregator),
      grid_(!aggregate_.shape.on_grid() ? tumbling(std::max(aggregate_.shape.gap, Duration(1))).shape()
                                        : aggregate_.shape),
      frames_(context, aggregate_.name),
      partials_(aggregator_, context.state.budget()),
      send_at_size_(least_partials_to_send) {
  if (aggregate_.shape.on_grid() && aggregate_.emit != Emit::on_time && PrefetchBatch::suits(aggregator_))
    batch_.emplace(aggregator_);
}

void Combiner::receive(const Record& record, int /*input*/) {
  const bool on_grid = aggregate_.shape.on_grid();
  const Span pane = on_grid ? grid_.taking(record.info) : grid_.holding(record.info.time);
  if (batch_) return batch_->add(pane, record) ? drain() : void();

  key_.resize(pane_key::head_size);
  pane_key::set_span(key_, pane);
  aggregator_.append_key_of(record, key_);
  Entry& entry = partial_for(key_, on_grid ? pane : Span{millis(record.info.time), millis(record.info.time)});
  aggregator_.add(entry.object(), record);

  // A result on time is corrected for each record, so no two may travel as one.
  if (aggregate_.emit == Emit::on_time) {
    send(entry);
    held_.clear();
  }
}

Entry& Combiner::partial_for(std::string_view key, Span span) {
  Entry* entry = partials_.find(key);
  if (entry == nullptr) {
    entry = held_.emplace_back(&partials_.insert(key));
    entry->marks = {span.first, span.last};
  } else if (aggregate_.shape.is_session) {
    entry->marks = {std::min(entry->marks[span_first_mark], span.first),
                    std::max(entry->marks[span_last_mark], span.last)};
  }
  partials_.will_change(*entry);
  return *entry;
}

void Combiner::drain() {
  if (!batch_) return;
  batch_->drain(partials_, [&](std::string_view key) -> Entry& { return partial_for(key, pane_key::span(key)); });
}

void Combiner::flush() {
  drain();
  send(time_after_all);
}

Time Combiner::advance(const Advance& advance) {
  drain();
  frames_.set_whole_from(advance.whole_from);
  watermark_unsent_ |= advance.watermark > std::exchange(watermark_, advance.watermark);
  if (watermark_ == time_after_all || held_.size() >= send_at_size_) send(watermark_);
  return watermark_;
}

bool Combiner::holds_output() const { return !held_.empty() || watermark_unsent_; }

// The watermark may pass a partial aggregate only as long as no window that needs it can close.
Time Combiner::needed_by(const Entry& entry) const {
  const std::int64_t first = entry.marks[span_first_mark];
  return aggregate_.shape.on_grid() ? time_at(grid_.closing_time(first)) : time_at(first) + aggregate_.shape.lateness;
}

void Combiner::send(Time due_by) {
  std::erase_if(held_, [&](Entry* entry) {
    if (needed_by(*entry) > due_by) return false;
    send(*entry);
    return true;
  });
  send_at_size_ = std::max(least_partials_to_send, 2 * held_.size());
  frames_.advance(watermark_);
  watermark_unsent_ = false;
}

void Combiner::send(Entry& entry) {
  const Span span{entry.marks[span_first_mark], entry.marks[span_last_mark]};
  frames_.add({pane_key::record_key(entry.key()), span, entry.object()}, aggregator_.layout());
  partials_.erase(entry);
}

}  // namespace millrace::detail
