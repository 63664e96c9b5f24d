#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include <millrace/core/record_info.hpp>
#include <millrace/core/thread_progress.hpp>

namespace millrace::detail {

/// A record between two operators: a view of typed objects that last as long as the call. The DSL has checked the
/// types, so that the operators need not be templates.
struct Record {
  const RecordInfo& info;
  const void* key;
  /// Null for a table's delete.
  const void* value;

  [[nodiscard]] Time effective_time() const { return info.time < info.watermark ? info.watermark : info.time; }

  template <class K>
  [[nodiscard]] const K& key_as() const {
    return *static_cast<const K*>(key);
  }
  template <class V>
  [[nodiscard]] const V& value_as() const {
    return *static_cast<const V*>(value);
  }
};

/// One turn at firing timers and closing windows. No turn may be too big to commit.
struct Advance {
  /// The lowest of the watermarks of the operator's inputs.
  Time watermark;
  /// Take one for each piece of work, and stop at zero: another turn follows.
  std::size_t& effort;
  /// Each input's watermark.
  std::span<const Time> inputs;
  /// The operator's input lacks no record from this event time on, but may lack earlier ones, as after a late start. An
  /// operator whose results depend on earlier records withholds them, and raises this for the operators after it.
  Time& whole_from;

  /// For an operator whose results depend on records up to `span` before them.
  void look_back(Duration span) const {
    if (whole_from == time_before_all) return;
    whole_from = span < time_limit ? std::min(whole_from + span, never_whole) : never_whole;
  }

  static constexpr Time never_whole{time_limit};
};

class Operator;

/// One output of an operator, with all that is connected to it.
class Outlet {
 public:
  /// `label` names the operator in messages, and `sent` counts its records.
  void connect(Operator& to, int input, const char* label = nullptr, std::uint64_t* sent = nullptr) {
    targets_.push_back({&to, input, label, sent});
  }
  void send(const Record& record) const;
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

/// The primitive under every node of a topology. Each task has its own instance, on the task's thread.
class Operator {
 public:
  explicit Operator(std::size_t outputs = 2) : outlets_(outputs) {}
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  virtual ~Operator() = default;

  virtual void receive(const Record& record, int input) = 0;

  /// Does what the watermark has made due. Returns the watermark to pass on, which stays behind work left undone.
  virtual Time advance(const Advance& advance) { return advance.watermark; }

  /// No lower watermark gives `advance` work to do. A watermark may be held back until then, so an operator that acts
  /// on event time must say this. It is asked often, and so may be too early rather than read a store.
  [[nodiscard]] virtual Time due_at() const { return time_after_all; }

  /// When, by the wall clock, `advance` next has work to do.
  [[nodiscard]] virtual Time wakes_at() const { return time_after_all; }

  /// Whether `flush` has, or will have, something to send.
  [[nodiscard]] virtual bool holds_output() const { return false; }

  /// Sends all that it holds outside its stores. A commit follows.
  virtual void flush() {}

  /// Says that a replay has read all its input, which closes nothing, since more may come later (open_end.hpp). It may
  /// be called more than once, and `advance` follows.
  virtual void end_input() {}

  /// Whether it has work under way that will finish without more input.
  [[nodiscard]] virtual bool busy() const { return false; }

  /// Queues a keyed record (packed_record.hpp) again, which had failed as it left this operator's queue and is sent
  /// back from a dead letter. Returns false if there is no such queue.
  virtual bool redrive(const std::string& /*keyed*/, int /*input*/, Time /*w*/) { return false; }

  /// Output 0 is the main one.
  [[nodiscard]] Outlet& outlet(int output = 0) { return outlets_[output]; }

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

/// An operator without state, such as `filter` or `map`.
class Step final : public Operator {
 public:
  using Function = std::function<void(const Record&, const Outlet&)>;

  explicit Step(Function function) : function_(std::move(function)) {}
  void receive(const Record& record, int /*input*/) override { function_(record, outlet()); }

 private:
  Function function_;
};

}  // namespace millrace::detail
