#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <millrace/core/thread_progress.hpp>
#include <millrace/engine/graph/record.hpp>

namespace millrace::detail {

/// The arguments for one turn at firing timers and closing windows. A turn is bounded, so that its work always fits
/// into one commit.
struct Advance {
  /// The lowest of the watermarks of the operator's inputs.
  Time watermark;
  /// The remaining work budget. Decrement it for each timer or window. At zero, return; `advance` will be called again.
  std::size_t& effort;
  /// Each input's watermark.
  std::span<const Time> inputs;
  /// The operator's input lacks no record from this event time on, but may lack earlier ones, as after a late start. An
  /// operator whose results depend on earlier records withholds them, and raises this for the operators after it.
  Time& whole_from;

  /// Raises `whole_from`. Call it in an operator whose results depend on records up to `span` before them.
  void look_back(Duration span) const {
    if (whole_from == time_before_all) return;
    whole_from = span < time_limit ? std::min(whole_from + span, never_whole) : never_whole;
  }

  static constexpr Time never_whole{time_limit};
};

class Operator;

/// One output of an operator, with the inputs that are connected to it.
class Outlet {
 public:
  /// `label` names the operator in messages, and `sent` counts its records.
  void connect(Operator& to, int input, const char* label = nullptr, std::uint64_t* sent = nullptr) {
    targets_.push_back({&to, input, label, sent});
  }
  void send(const Record& record) const;
  void send_batch(Records records) const;
  [[nodiscard]] bool connected() const { return !targets_.empty(); }

 private:
  struct Target {
    Operator* to;
    int input;
    const char* label;
    std::uint64_t* sent;
  };
  std::vector<Target> targets_;
};

/// The records that an operator has stored in order to pass them on later. A record that fails as it leaves the queue
/// becomes a dead letter, and re-enters the queue when that dead letter is resent.
class RecordQueue {
 public:
  virtual ~RecordQueue() = default;

  /// Queues a record as `pack_keyed` wrote it, with `watermark` in place of its own. Throws `CannotRedrive` if the
  /// record no longer fits the operator's types.
  virtual void requeue(const std::string& keyed, int input, Time watermark) = 0;
};

/// The running form of a topology's node. Each task has its own instance, which is used only on the task's thread.
///
/// A task passes it some records, and then calls `advance`. At a commit it calls `flush`, commits the stores
/// and the outputs, and calls `after_commit`. An instance can be destroyed between any two calls, and is then rebuilt
/// from its stores, so it must keep there whatever it cannot afford to lose.
class Operator {
 public:
  /// Makes the instance that replaces another.
  using Successor = std::function<std::unique_ptr<Operator>()>;

  explicit Operator(std::size_t outputs = 2) : outlets_(outputs) {}
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  virtual ~Operator() = default;

  /// `input` is the position, among the node's inputs, of the edge by which the record came.
  virtual void receive(const Record& record, int input) = 0;

  /// Override this only to gain speed. It must have the same effect as `receive` has on each record in turn, and must
  /// call users' code only within `for_each_record`.
  virtual void receive_batch(Records records, int input) {
    for_each_record(records, [&](const Record& record) { receive(record, input); });
  }

  /// Rearranges stored state when the task starts, in bounded steps. Returns false if the effort ran out first. Until
  /// all of a task's operators have returned true, none gets a record or a watermark. It must not send anything.
  virtual bool prepare(std::size_t& /*effort*/) { return true; }

  // Time

  /// Does the work that the watermark has made due. Returns the watermark to pass on, which must not pass any work that
  /// is left undone.
  virtual Time advance(const Advance& advance) { return advance.watermark; }

  /// The lowest watermark at which `advance` has work to do. The task may hold the watermark back until then, so every
  /// operator that acts on event time must override this. It is called often: answer too early rather than read a
  /// store.
  [[nodiscard]] virtual Time due_at() const { return time_after_all; }

  /// The time on the wall clock at which `advance` next has work to do.
  [[nodiscard]] virtual Time wakes_at() const { return time_after_all; }

  /// Called when a backfill has read all its input. The watermark stays finite, since more input may come later. It may
  /// be called more than once, and `advance` follows each call.
  virtual void end_input() {}

  // Commits

  /// Whether `flush` has, or will have, something to send.
  [[nodiscard]] virtual bool holds_output() const { return false; }

  /// Called before each commit and savepoint. Sends or stores everything that the operator holds outside its stores.
  virtual void flush() {}

  /// Called once everything received so far is committed. The operator must not use its stores here.
  virtual void after_commit() {}

  /// Null unless the operator stores records to pass them on later.
  [[nodiscard]] virtual RecordQueue* queue() { return nullptr; }

  /// Applies a change to the results that the node retains. The `reprocess` command has encoded it for this kind of
  /// operator.
  virtual void correct(std::string_view /*correction*/) {}

  // Background work, which other threads do for the operator

  /// Asked once. Unless it is true, the task may leave out the other calls of this group.
  [[nodiscard]] virtual bool works_in_background() const { return false; }

  /// Called after `advance`, at a point where nothing can be rolled back to a savepoint any more.
  virtual void start_background_work() {}

  /// Whether `advance` or `start_background_work` has something to do now, although no input has come.
  [[nodiscard]] virtual bool needs_turn() const { return false; }

  /// Whether work is under way that will finish without more input. A replay waits for it.
  [[nodiscard]] virtual bool busy() const { return false; }

  /// Backpressure: while this is true, the task reads no input.
  [[nodiscard]] virtual bool saturated() const { return false; }

  /// The number of committed results that have yet to reach another system.
  [[nodiscard]] virtual std::int64_t backlog() const { return 0; }

  /// Called before a shutdown. The operator starts no more work, and returns whether any is still under way.
  virtual bool wind_down() { return false; }

  /// Called just before a rollback to a savepoint destroys this instance. Background work cannot be rolled back, so the
  /// operator returns a function that makes a new instance which carries that work on. If the function is empty, the
  /// node's definition makes the new instance.
  [[nodiscard]] virtual Successor hand_over() { return nullptr; }

  /// Output 0 is the main one.
  [[nodiscard]] Outlet& outlet(int output = 0) { return outlets_[output]; }
  void disconnect() { std::ranges::fill(outlets_, Outlet()); }

 private:
  std::vector<Outlet> outlets_;
};

inline void Outlet::send(const Record& record) const {
  const char* sender = thread_progress.node.get();
  for (const Target& target : targets_) {
    thread_progress.node.set(target.label);
    if (target.sent != nullptr) ++*target.sent;
    target.to->receive(record, target.input);
  }
  thread_progress.node.set(sender);
}

inline void Outlet::send_batch(Records records) const {
  // Branches may meet again, and results can depend on the order in which their records arrive there.
  if (targets_.size() != 1 || records.size() < 2)
    return for_each_record(records, [this](const Record& record) { send(record); });
  const Target& target = targets_.front();
  const char* sender = thread_progress.node.get();
  thread_progress.node.set(target.label);
  thread_progress.offset.set(records.front().info.origin.offset);
  if (target.sent != nullptr) *target.sent += records.size();
  target.to->receive_batch(records, target.input);
  thread_progress.node.set(sender);
}

/// An operator without state, such as `flat_map` or `peek`.
class Step final : public Operator {
 public:
  using Function = std::function<void(const Record&, const Outlet&)>;

  explicit Step(Function function) : function_(std::move(function)) {}
  void receive(const Record& record, int /*input*/) override { function_(record, outlet()); }

 private:
  Function function_;
};

/// An operator without state that passes batches on, such as `filter` or `map`.
class BatchStep final : public Operator {
 public:
  /// A single record need not come from a source, so it must be sent with `Outlet::send`, outside `for_each_record`.
  using Function = std::function<void(Records, const Outlet&)>;

  explicit BatchStep(Function function) : function_(std::move(function)) {}
  void receive(const Record& record, int /*input*/) override { function_({&record, 1}, outlet()); }
  void receive_batch(Records records, int /*input*/) override { function_(records, outlet()); }

 private:
  Function function_;
};

/// Calls `add(record, builder)` for each record of a batch, and sends the records that it has added.
template <class Add>
void send_transformed(Records records, const Outlet& outlet, const Add& add) {
  BatchBuilder batch;
  in_two_passes([&] { for_each_record(records, [&](const Record& record) { add(record, batch); }); },
                [&] { outlet.send_batch(batch.take()); });
}

/// Returns the function of a step that passes on the records for which `keep` is true.
template <class Keep>
BatchStep::Function selecting(Keep keep) {
  return [keep = std::move(keep)](Records records, const Outlet& outlet) {
    if (records.size() == 1) return keep(records.front()) ? outlet.send(records.front()) : void();
    send_transformed(records, outlet, [&](const Record& record, BatchBuilder& batch) {
      if (keep(record)) batch.add(record);
    });
  };
}

}  // namespace millrace::detail
