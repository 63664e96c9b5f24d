#pragma once

#include <optional>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/operators/windows/closed_windows.hpp>
#include <millrace/engine/operators/windows/grid.hpp>

namespace millrace::detail {

/// Parts the records that some window takes from the late ones. It judges by each record's own `w`, so its verdicts are
/// the same however partitions are fetched. A record is also late if its windows had closed before the task started.
class LatenessFilter final : public Operator {
 public:
  LatenessFilter(TaskContext& context, const OperatorNode& node, const WindowShape& shape)
      : context_(context), shape_(shape), closed_(context, node, shape) {}

  void receive(const Record& record, int input) override;
  Time advance(const Advance& advance) override;
  void flush() override;

 private:
  void filter_out_of_order(const Record& record);

  TaskContext& context_;
  WindowShape shape_;
  ClosedWindows closed_;
  /// What `closed_` has said at the first `advance`, which comes before any record.
  Time closed_to_ = time_before_all;
  bool started_ = false;
  Time watermark_ = time_before_all;
};

/// Counts input that was admitted, but whose window has closed. That takes an admission and a store that went by
/// different values of `allowed_lateness`, as when that is lowered while input waits between the two.
void note_closed_window(Counters& counters, std::string_view store);

}  // namespace millrace::detail
