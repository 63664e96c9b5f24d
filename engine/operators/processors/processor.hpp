#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/graph/graph.hpp>
#include <millrace/engine/operators/timers/held_records.hpp>
#include <millrace/engine/operators/timers/timers.hpp>

namespace millrace::detail {

/// The base of operators that keep state by key, such as tables, table joins and users' processors. It provides stores,
/// timers and time order.
///
/// If the node is ordered, the processor holds each record until the watermark has passed the record's effective time.
/// Records and timers are then handled in the same order, however the partitions were fetched. Event-time timers
/// normally need that.
class Processor : public Operator {
 public:
  Processor(TaskContext& context, const OperatorNode& node, const ObjectType& keys,
            const std::vector<InputSpec>& inputs, std::size_t outputs = 1);

  void receive(const Record& record, int input) final;
  Time advance(const Advance& advance) final;
  void flush() final { held_.flush(); }
  [[nodiscard]] RecordQueue* queue() final { return &held_; }
  [[nodiscard]] Time due_at() const final {
    return has_timers_ ? std::min(held_.due_at(), timers_.due_at()) : time_after_all;
  }
  [[nodiscard]] Time wakes_at() const final { return wall_timers_.bound(); }

  /// Setting a timer that is already set does nothing. A timer for a time that has passed fires next.
  void set_timer(Time time, std::string_view id);
  void cancel_timer(Time time, std::string_view id);
  /// Once the input has ended, sets no timer and returns false.
  bool set_wall_timer(Time time, std::string_view id);
  void cancel_wall_timer(Time time, std::string_view id) { wall_timers_.cancel(time, id); }

  /// Returns the effective time of the record or timer that is being handled.
  [[nodiscard]] Time effective_time() const { return effective_time_; }
  [[nodiscard]] Time now() const { return context_.environment.clock.now(); }
  [[nodiscard]] const std::string& name() const { return name_; }

 protected:
  virtual void process(const Record& record, int input) = 0;

  /// Use `info` for the records that the timer sends. Its time is the timer's time.
  virtual void on_timer(const RecordInfo& /*info*/, std::string_view /*id*/) {}
  virtual void on_wall_timer(const RecordInfo& /*info*/, std::string_view /*id*/) {}

  /// Called before each turn's records and timers. A processor whose results depend on earlier records reads
  /// `advance.whole_from` here, and raises it for the operators after it.
  virtual void on_advance(const Advance& /*advance*/) {}
  /// Continues work that was too much for one step. Returns true if work remains, which holds the watermark back.
  virtual bool resume_work(std::size_t& /*effort*/) { return false; }

  [[nodiscard]] HeldRecords& held() { return held_; }
  Store& open(char part, const ObjectType& type) { return context_.state.open(name_, part, type); }

  /// These convert a key to its ordered bytes, and back. Each result is valid until the next call of the same function.
  std::string_view bytes_of(const void* key);
  const void* key_from(std::string_view bytes);

  /// A chain of timers that set each other is cut off some time after the input has ended, since it may be endless.
  /// Call this in the constructor if the processor's chains always end.
  void allow_long_timer_chains() { limits_timer_chains_ = false; }

  /// Call this in the constructor to have event-time timers although the node is not ordered. A timer still fires after
  /// all the records up to its time, but later records may come before it too.
  void allow_timers_out_of_order() { has_timers_ = true; }

  /// After this call, wall-clock timers fire without waiting for their times.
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
  bool has_timers_ = ordered_;
  HeldRecords held_;
  TimeQueue timers_;
  Timers wall_timers_;
  Time effective_time_ = time_before_all;
  /// The highest watermark passed on before the end of the input.
  Time passed_ = time_before_all;
  bool ended_ = false;
  bool on_last_wall_timers_ = false;
  bool waits_for_clock_ = true;
  /// For the timer that is firing: how many timers have set each other in a chain since the input ended.
  std::int64_t generation_ = 0;
  bool limits_timer_chains_ = true;
  bool chain_reported_ = false;
  Scratch key_object_;
  std::string key_bytes_;
  std::string timer_key_;
};

/// Whether every result has the key of the record or timer that led to it. If the planner is wrongly told `same`, it
/// leaves out a repartition that the next operator needs.
enum class ResultKeys { same, changed };

/// Adds a node that runs a `Processor`. The processor keeps its queue and its timers under the name of `store`.
Edge add_processor(Graph& graph, std::string label, std::vector<Edge> inputs, StoreDescription store, Ordering ordering,
                   ResultKeys keys, MakeOperator make);

}  // namespace millrace::detail
