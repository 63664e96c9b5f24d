#pragma once

#include <millrace/engine/assignment.hpp>

namespace millrace::detail {

/// Goes, in bounded steps, toward having every task's disk open, up to date and checked against the plan. It throws
/// `Error` for state that the plan cannot go on from. Once it is `done`, the assignments are ready for their tasks.
class Recovery {
 public:
  enum class Progress { made, waiting, done };

  Recovery(const Environment& environment, Assignments& assignments);
  Progress step();

 private:
  void open(Assignment& assignment) const;

  const Environment& environment_;
  Assignments& assignments_;
  std::size_t opened_ = 0;
  std::size_t checked_ = 0;
};

}  // namespace millrace::detail
