#pragma once

#include <millrace/engine/context.hpp>
#include <millrace/engine/windows/grid.hpp>

namespace millrace::detail {

/// Parts the records that some window takes from the late ones. It judges by each record's own `w`, so its verdicts are
/// the same however partitions are fetched.
class Admission final : public Operator {
 public:
  Admission(TaskContext& context, const WindowShape& shape)
      : counters_(context.counters), observer_(context.environment.observer), shape_(shape) {}
  void receive(const Record& record, int input) override;

 private:
  void judge_straggler(const Record& record);

  Counters& counters_;
  Observer* observer_;
  WindowShape shape_;
};

/// Counts what comes for a window that has closed although the record was not late. That takes a restart with a longer
/// `allowed_lateness`, under which the window would still be open, or an import.
void note_closed_window(Counters& counters, std::string_view store);

}  // namespace millrace::detail
