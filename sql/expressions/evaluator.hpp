#pragma once

#include <array>
#include <memory>
#include <vector>

#include <millrace/engine/graph/record.hpp>
#include <millrace/sql/expressions/expression.hpp>

namespace millrace::detail::sql {

/// Evaluates expressions for up to `max_batch_size` rows at once, so that walking the tree costs little for each row.
/// It holds the results, and so belongs to one thread. A copy starts empty.
class Evaluator {
 public:
  Evaluator() = default;
  Evaluator(const Evaluator& /*other*/) {}
  Evaluator& operator=(const Evaluator&) = delete;
  ~Evaluator() = default;

  /// Starts a batch, which ends the life of all earlier results.
  void start(const Value* const* rows) {
    rows_ = rows;
    used_ = 0;
  }

  /// These throw `Error` if a function cannot take one of the chosen rows.
  [[nodiscard]] Vector evaluate(const Expression& expression, Mask rows);
  /// Returns those of the rows for which the condition is true.
  [[nodiscard]] Mask select(const Expression& condition, Mask rows);

  /// Starts a batch of one row, and evaluates the expression for it.
  [[nodiscard]] const Value& evaluate_row(const Expression& expression, const Value* row) {
    only_row_ = row;
    start(&only_row_);
    return evaluate(expression, 1)[0];
  }

 private:
  static_assert(max_batch_size == 8 * sizeof(Mask));

  /// What one node of an expression needs for a batch.
  struct Register {
    std::array<Value, max_batch_size> values;
    /// Where each row's result is: in `values`, or in the results of an argument.
    std::array<const Value*, max_batch_size> results{};
    std::vector<Vector> arguments;
  };

  Register& next_register();
  void call(const Expression& expression, Mask rows, Register& into);
  void connect(const Expression& expression, Mask rows, Register& into);
  void choose(const Expression& expression, Mask rows, Register& into);
  void coalesce(const Expression& expression, Mask rows, Register& into);

  const Value* const* rows_ = nullptr;
  const Value* only_row_ = nullptr;
  std::vector<std::unique_ptr<Register>> registers_;
  std::size_t used_ = 0;
};

}  // namespace millrace::detail::sql
