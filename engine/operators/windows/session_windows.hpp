#pragma once

#include <optional>
#include <string>
#include <vector>

#include <millrace/engine/operators/timers/timers.hpp>
#include <millrace/engine/operators/windows/window_output.hpp>
#include <millrace/engine/shuffle/frame.hpp>

namespace millrace::detail {

/// Session windows.
///
/// Most records only move a session's end. So a session is stored under its start, and its timer is not moved. If the
/// timer finds that its session has grown, it is set again. If the session was merged into another, the timer does
/// nothing.
class SessionWindows final : public WindowStore {
 public:
  static constexpr char sessions_part = 's';

  SessionWindows(TaskContext& context, WindowedAggregate aggregate, std::optional<Duration> retention);

  void receive(const Record& record, int input) override;
  Time advance(const Advance& advance) override;
  void correct(std::string_view correction) override { output_.correct(correction); }
  [[nodiscard]] Time due_at() const override;
  void flush() override;

  void go_offline() override { offline_ = true; }
  void list(const Visit& visit) override;
  void put(const StoredWindow& window) override;
  [[nodiscard]] Time closed_to() const override;
  void close_to(Time time) override;

 private:
  Entry& join(Span span);
  void retract_if_shown(Entry& session);
  void close_through(Time last);
  void show(Entry& session);
  Time fire(Timers& timers, Time limit, std::size_t& effort, const std::function<void(Entry&)>& act);

  Store& sessions_;
  Store& progress_;
  Timers closing_;
  Timers on_time_;
  Timers outgrown_;
  WindowOutput output_;
  /// Sessions whose last record is before this are past their gap.
  Time ended_before_ = time_before_all;
  /// The latest end of any session that has closed.
  Time closed_through_ = time_before_all;
  bool offline_ = false;
  std::string key_;
  std::vector<Entry*> joined_;
};

}  // namespace millrace::detail
