#include <millrace/sql/expressions/evaluator.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/core/system_fault.hpp>

namespace millrace::detail::sql {

Evaluator::Register& Evaluator::next_register() {
  if (used_ == registers_.size()) registers_.push_back(std::make_unique<Register>());
  return *registers_[used_++];
}

Vector Evaluator::evaluate(const Expression& expression, Mask rows) {
  if (expression.is_column()) return {rows_, expression.column};
  if (expression.is_constant()) return {&expression.address_of_value, 0, 0};
  Register& into = next_register();
  if (expression.form == Expression::Form::call) {
    call(expression, rows, into);
  } else if (expression.form == Expression::Form::field) {
    const Vector whole = evaluate(*expression.arguments.front(), rows);
    for_each_row(rows, [&](int row) {
      into.results[row] = whole[row].is_null ? &whole[row] : &whole[row].items()[expression.column];
    });
  } else if (expression.form == Expression::Form::choice) {
    choose(expression, rows, into);
  } else if (expression.form == Expression::Form::coalesce) {
    coalesce(expression, rows, into);
  } else {
    connect(expression, rows, into);
  }
  return {into.results.data()};
}

Mask Evaluator::select(const Expression& condition, Mask rows) {
  if (condition.form == Expression::Form::conjunction) {
    for (const Expr& part : condition.arguments) rows = rows != 0 ? select(*part, rows) : 0;
    return rows;
  }
  const Vector truths = evaluate(condition, rows);
  Mask selected = 0;
  for_each_row(rows, [&](int row) { selected |= Mask{truths[row].is_true()} << row; });
  return selected;
}

void Evaluator::call(const Expression& expression, Mask rows, Register& into) {
  into.arguments.clear();
  for (const Expr& argument : expression.arguments) into.arguments.push_back(evaluate(*argument, rows));
  try {
    expression.kernel(into.arguments, rows, into.values.data());
  } catch (const std::exception& error) {
    if (is_system_fault(error)) throw;
    // A function's message may quote its arguments, and goes to the log and to dead letters.
    const bool quotes_nothing =
        expression.name == "SEAL" || expression.name == "UNSEAL" || expression.name == "NOT_NULL";
    const char* cause = expression.is_confidential && !quotes_nothing
                            ? "a function has failed, and the cause is not shown because the script has sealed values"
                            : error.what();
    throw Error(fmt::format("{}, in {}{}", cause, expression.text, expression.place));
  }
  for_each_row(rows, [&](int row) { into.results[row] = &into.values[row]; });
}

// One false argument decides AND, and one true argument decides OR. Failing that, a null makes the result null.
void Evaluator::connect(const Expression& expression, Mask rows, Register& into) {
  const bool decisive = expression.form == Expression::Form::disjunction;
  into.values.front() = Value::of_boolean(!decisive);
  for_each_row(rows, [&](int row) { into.results[row] = &into.values.front(); });
  for (const Expr& argument : expression.arguments) {
    if (rows == 0) return;
    const Vector truths = evaluate(*argument, rows);
    for_each_row(rows, [&](int row) {
      const Value& truth = truths[row];
      if (!truth.is_null && truth.boolean != decisive) return;
      into.results[row] = &truth;
      if (!truth.is_null) rows &= ~(Mask{1} << row);
    });
  }
}

void Evaluator::choose(const Expression& expression, Mask rows, Register& into) {
  const Exprs& arguments = expression.arguments;
  for (std::size_t next = 0; rows != 0; ++next) {
    const Mask chosen = next + 1 < arguments.size() ? select(*arguments[next++], rows) : rows;
    if (chosen == 0) continue;
    const Vector values = evaluate(*arguments[next], chosen);
    for_each_row(chosen, [&](int row) { into.results[row] = &values[row]; });
    rows &= ~chosen;
  }
}

void Evaluator::coalesce(const Expression& expression, Mask rows, Register& into) {
  for (const Expr& argument : expression.arguments) {
    if (rows == 0) return;
    const Vector values = evaluate(*argument, rows);
    for_each_row(rows, [&](int row) {
      into.results[row] = &values[row];
      if (!values[row].is_null) rows &= ~(Mask{1} << row);
    });
  }
}

}  // namespace millrace::detail::sql
