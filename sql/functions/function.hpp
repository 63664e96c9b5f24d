#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include <millrace/sql/expressions/expression.hpp>
#include <millrace/sql/types/calendar.hpp>

/// What the definitions of functions and operators share.
namespace millrace::detail::sql {

/// The arguments of a call, for one row.
struct Arguments {
  [[nodiscard]] const Value& operator[](std::size_t index) const { return vectors[index][row]; }
  [[nodiscard]] std::size_t size() const { return vectors.size(); }

  std::span<const Vector> vectors;
  int row;
};

/// Returns a kernel that calls `compute(result, arguments)` for each row. The result starts as not null.
template <class Compute>
Kernel each_row(Compute compute) {
  return [compute = std::move(compute)](std::span<const Vector> arguments, Mask rows, Value* results) {
    for_each_row(rows, [&](int row) {
      results[row].is_null = false;
      compute(results[row], Arguments{arguments, row});
    });
  };
}

/// Like `each_row`, but the result is null if any argument is.
template <class Compute>
Kernel strict(Compute compute) {
  return each_row([compute = std::move(compute)](Value& result, Arguments arguments) {
    for (const Vector& argument : arguments.vectors) result.is_null |= argument[arguments.row].is_null;
    if (!result.is_null) compute(result, arguments);
  });
}

/// The advice for a STRING where a number is needed.
inline constexpr const char* text_as_number =
    "Use TRY_CAST(text AS DOUBLE). A file's column is a STRING if it is empty, or has any value such as NA; numbers "
    "such as 1,5 need --decimal-comma";

/// A call whose function is to be chosen by the types of its arguments. The members throw `TypeError`.
struct Call {
  [[nodiscard]] const DataType& type(std::size_t index) const { return arguments.at(index)->type; }

  /// Checks the arguments against a signature, and converts them. It has a letter for each: `s` a string, `i` an
  /// integer, `d` a double, `n` any number, `b` a boolean, `t` a date or a timestamp, which becomes a local timestamp,
  /// `a` an array, `m` a map, and `x` anything. Those after `|` may be left out, and `*` repeats the last one.
  void expect(std::string_view signature);
  /// Converts the arguments from `first` on to their common type, and returns that.
  DataType unify(std::size_t first = 0, std::size_t step = 1);
  /// Returns an argument that must be a constant and not null.
  [[nodiscard]] const Value& constant_at(std::size_t index) const;
  /// Returns the zone that a constant argument names.
  [[nodiscard]] Zone zone_at(std::size_t index) const;

  [[noreturn]] void refuse(std::string_view advice = {}) const;

  [[nodiscard]] Expr make(DataType result, Kernel kernel) const {
    return make_call(name, std::move(result), arguments, std::move(kernel));
  }

  std::string name;
  Exprs arguments;
  Zone zone = nullptr;
};

using Function = std::function<Expr(Call&)>;

/// Scalar functions and operators, by their names in upper case.
class Functions : public std::map<std::string, Function, std::less<>> {
 public:
  /// Defines a function of fixed types, which returns null if any argument is null. `names` are separated by commas.
  template <class Compute>
  void define(std::string_view names, std::string signature, DataType result, Compute compute) {
    define(names, [signature = std::move(signature), result = std::move(result),
                   kernel = strict(std::move(compute))](Call& call) {
      call.expect(signature);
      return call.make(result, kernel);
    });
  }
  void define(std::string_view names, const Function& function);
};

[[nodiscard]] const Functions& built_in_functions();

/// Calls a built-in function.
[[nodiscard]] Expr call_built_in(const std::string& name, Exprs arguments, Zone zone = nullptr);

/// Throws `Error` if a result of this many bytes would be larger than any record.
void check_result_size(std::size_t bytes);

/// Each of these is in the file of its name.
void define_logic(Functions& functions);
void define_arithmetic(Functions& functions);
void define_mathematics(Functions& functions);
void define_strings(Functions& functions);
void define_regular_expressions(Functions& functions);
void define_times(Functions& functions);
void define_time_patterns(Functions& functions);
void define_collections(Functions& functions);
void define_json(Functions& functions);

}  // namespace millrace::detail::sql
