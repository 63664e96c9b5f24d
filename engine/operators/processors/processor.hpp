#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/graph/graph.hpp>
#include <millrace/engine/operators/timers/held_records.hpp>
#include <millrace/engine/operators/timers/timers.hpp>

namespace millrace::detail {

/// An operator that keeps state by key, under a name: the primitive beneath tables, their joins and users' processors.
///
/// If its node is ordered, it holds each record until the watermark is past the time at which that acts, and so meets
/// its records and its timers in one order, however they were fetched. Only then may it set timers on event time.
class Processor : public Operator {
 public:
  Processor(TaskContext& context, const OperatorNode& node, const ObjectType& keys,
            const std::vector<InputSpec>& inputs, std::size_t outputs = 1);

  void receive(const Record& record, int input) final;
  Time advance(const Advance& advance) final;
  [[nodiscard]] RecordQueue* queue() final { return &held_; }
  [[nodiscard]] Time due_at() const final {
    return ordered_ ? std::min(held_.due_at(), timers_.due_at()) : time_after_all;
  }
  [[nodiscard]] Time wakes_at() const final { return wall_timers_.bound(); }

  /// One that is set already stays as it is. One for a time that has passed fires next.
  void set_timer(Time time, std::string_view id);
  void cancel_timer(Time time, std::string_view id);
  /// Returns false, and sets none, once the input has ended.
  bool set_wall_timer(Time time, std::string_view id);
  void cancel_wall_timer(Time time, std::string_view id) { wall_timers_.cancel(time, id); }

  /// Of the record or the timer at hand.
  [[nodiscard]] Time effective_time() const { return effective_time_; }
  [[nodiscard]] Time now() const { return context_.environment.clock.now(); }
  [[nodiscard]] const std::string& name() const { return name_; }

 protected:
  virtual void process(const Record& record, int input) = 0;

  /// `info` is for what the timer sends: its time is the timer's.
  virtual void on_timer(const RecordInfo& /*info*/, std::string_view /*id*/) {}
  virtual void on_wall_timer(const RecordInfo& /*info*/, std::string_view /*id*/) {}

  /// Goes on with work that was too much for one step. Returns whether any is left, which holds the watermark back.
  virtual bool resume_work(std::size_t& /*effort*/) { return false; }

  Store& open(char part, const ObjectType& type) { return context_.state.open(name_, part, type); }

  /// A key as bytes, and the way back. Each result lasts until the next call.
  std::string_view bytes_of(const void* key);
  const void* key_from(std::string_view bytes);

  /// From now on, wall timers fire without waiting for their times.
  void stop_waiting_for_clock() { waits_for_clock_ = false; }

  TaskContext& context_;

 private:
  std::string_view timer_key(Time time, std::string_view id);
  void fire_timer();
  void fire_wall_timers(Time passed, std::size_t& effort);
  template <class Call>
  void call_timer(Time time, std::string_view id, const Call& call);

  std::string name_;
  const ObjectType& keys_;
  bool ordered_;
  HeldRecords held_;
  TimeQueue timers_;
  Timers wall_timers_;
  Time effective_time_ = time_before_all;
  /// The last watermark that it passed on, short of the end.
  Time passed_ = time_before_all;
  bool ended_ = false;
  bool on_last_wall_timers_ = false;
  bool waits_for_clock_ = true;
  /// Of the timer at hand: how many have led up to it since the input ended.
  std::int64_t generation_ = 0;
  bool chain_reported_ = false;
  Scratch key_object_;
  std::string key_bytes_;
  std::string timer_key_;
};

/// Adds a node that runs a `Processor`, whose own state goes by the name of the first store.
Edge add_processor(Graph& graph, std::string label, std::vector<Edge> inputs, StoreDescription store, Ordering ordering,
                   MakeOperator make);

}  // namespace millrace::detail
