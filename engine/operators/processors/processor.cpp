// The parts of the store, besides those in engine/operators/timers/held_records.cpp and the derived operator's own:
//
//   't'  event-time timers. Key: the timer's effective time and the time that it was set for, both sortable, then its
//        id; marks: its generation
//   'w'  wall-clock timers
#include <millrace/engine/operators/processors/processor.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/core/log.hpp>
#include <millrace/engine/context/rethrow.hpp>
#include <millrace/engine/operators/processors/processor_layout.hpp>
#include <millrace/engine/operators/timers/queue_layout.hpp>

namespace millrace::detail {
namespace {

// Once the input has ended, every timer is due. A timer that always sets another would then keep a replay from ending.
constexpr std::int64_t most_generations = 1000;

void check_timer(Time time) {
  if (!within_limit(time)) throw Error("a timer's time is beyond the limit of 2^60 ms, or its record has no time");
}

}  // namespace

Processor::Processor(TaskContext& context, const OperatorNode& node, const ObjectType& keys,
                     const std::vector<InputSpec>& inputs, std::size_t outputs)
    : Operator(outputs),
      context_(context),
      name_(node.stores.front().name),
      keys_(keys),
      ordered_(node.ordering == Ordering::always),
      held_(context, name_, keys, inputs),
      timers_(open('t', object_type<std::monostate>())),
      wall_timers_(context.state, name_, 'w'),
      key_object_(keys) {}

// An earlier version of the program may have been ordered, and left records in the queue. Those are processed first.
void Processor::receive(const Record& record, int input) {
  if (ordered_ || !held_.empty()) return held_.hold(record, input);
  effective_time_ = record.effective_time();
  process(record, input);
}

Time Processor::advance(const Advance& advance) {
  on_advance(advance);
  const Time record_limit = ordered_ ? advance.watermark : time_after_all;
  const Time timer_limit = has_timers_ ? advance.watermark : time_before_all;
  Time passed = time_before_all;
  while (!resume_work(advance.effort)) {
    const Time record = held_.first_before(record_limit);
    const Time timer = timers_.first_before(timer_limit);
    passed = std::min({advance.watermark, record, has_timers_ ? timer : time_after_all});
    if (advance.effort == 0 || (record == record_limit && timer == timer_limit)) break;
    --advance.effort;
    ended_ = advance.watermark == time_after_all && record == record_limit;
    generation_ = 0;
    if (timer < timer_limit && timer < record) {
      fire_timer();
    } else {
      effective_time_ = record;
      held_.release([this](const Record& released, int input) { process(released, input); });
    }
  }
  held_.close_cursor();
  fire_wall_timers(passed, advance.effort);
  timers_.close_cursor();
  const bool more_to_come =
      wall_timers_.bound() != time_after_all || (has_timers_ && timers_.bound() != time_after_all);
  if (passed != time_after_all || !more_to_come) return passed;
  advance.effort = 0;
  return passed_;
}

template <class Call>
void Processor::call_timer(Time time, std::string_view id, const Call& call) {
  thread_progress.beat();
  try {
    call(RecordInfo{.time = time, .watermark = effective_time_, .origin = {name_, 0, millis(time), id}});
  } catch (...) {
    rethrow_about(fmt::format("store '{}', timer for {}", name_, to_string(time)));
  }
}

void Processor::fire_timer() {
  const std::string key(timers_.front().key());
  generation_ = timers_.front().marks[0];
  timers_.pop();
  effective_time_ = TimeQueue::time_of(key);
  const std::string_view id = std::string_view(key).substr(2 * wire::sortable_size);
  call_timer(time_at(wire::get_sortable(key, wire::sortable_size)), id,
             [&](const RecordInfo& info) { on_timer(info, id); });
}

// At the end of the input, the remaining wall-clock timers fire at once, and cannot set new ones.
void Processor::fire_wall_timers(Time passed, std::size_t& effort) {
  on_last_wall_timers_ = passed == time_after_all;
  if (!on_last_wall_timers_) passed_ = std::max(passed_, passed);
  if (wall_timers_.bound() == time_after_all) return;
  const Time limit = on_last_wall_timers_ || !waits_for_clock_ ? time_after_all : now() + Duration(1);
  wall_timers_.fire_before(limit, effort, [&](Time time, std::string_view id) {
    effective_time_ = std::max(passed_, on_last_wall_timers_ ? effective_time_ : time_before_all);
    call_timer(time, id, [&](const RecordInfo& info) { on_wall_timer(info, id); });
  });
}

std::string_view Processor::timer_key(Time time, std::string_view id) {
  wire::append_sortable(millis(time), TimeQueue::key_at(std::max(time, effective_time_), timer_key_));
  return timer_key_.append(id);
}

void Processor::set_timer(Time time, std::string_view id) {
  if (!has_timers_)
    throw SystemFault(fmt::format("'{}' sets an event-time timer, which never fires without Ordering::always", name_));
  check_timer(time);
  if (generation_ < most_generations || !limits_timer_chains_) {
    timers_.add(timer_key(time, id)).marks[0] = ended_ ? generation_ + 1 : 0;
  } else if (!std::exchange(chain_reported_, true)) {
    log::warning(fmt::format("the input has ended, and the timers of '{}' still set others; each chain stops after {}",
                             name_, most_generations));
  }
}

void Processor::cancel_timer(Time time, std::string_view id) { timers_.erase(timer_key(time, id)); }

bool Processor::set_wall_timer(Time time, std::string_view id) {
  check_timer(time);
  if (!on_last_wall_timers_) wall_timers_.set(time, id);
  return !on_last_wall_timers_;
}

std::string_view Processor::bytes_of(const void* key) {
  key_bytes_.clear();
  append_ordered(keys_.layout(), key, key_bytes_);
  return key_bytes_;
}

const void* Processor::key_from(std::string_view bytes) {
  read_ordered(keys_.layout(), bytes, key_object_.get());
  return key_object_.get();
}

Edge add_processor(Graph& graph, std::string label, std::vector<Edge> inputs, StoreDescription store, Ordering ordering,
                   ResultKeys keys, MakeOperator make) {
  label += " " + store.name;
  return graph.add({std::move(label), std::move(inputs),
                    OperatorNode{.definition = define_operator(std::move(make)),
                                 .stores = {std::move(store)},
                                 .ordering = ordering,
                                 .needs_keys = true,
                                 .rekeys = keys == ResultKeys::changed}});
}

PartRules processor_parts() { return held_record_parts() + keyed_timers("t", wire::sortable_size) + keyed_timers("w"); }

StateLayout processor_layout(const ObjectType& keys, std::string parts) {
  return {&keys, processor_parts() + keyed_parts(std::move(parts))};
}

}  // namespace millrace::detail
