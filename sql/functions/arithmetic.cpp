// The arithmetic operators, for numbers, times and intervals.
#include <algorithm>
#include <cmath>

#include <millrace/sql/functions/casts.hpp>
#include <millrace/sql/functions/function.hpp>
#include <millrace/sql/types/decimals.hpp>

namespace millrace::detail::sql {
namespace {

template <class Operation>
Expr on_integers(const Call& call, const DataType& type, Operation operation) {
  return call.make(type, strict([type, operation](Value& out, Arguments in) {
                     out.integer = checked_integer(operation(in[0].integer, in[1].integer), type);
                   }));
}

Expr integer_arithmetic(const Call& call) {
  const DataType type = std::max(call.type(0).id, call.type(1).id);
  using Number = std::int64_t;
  const auto divisor = [](Number number) { return number == 0 ? (throw_division_by_zero(), 0) : number; };
  switch (call.name.front()) {
    case '+':
      return on_integers(call, type, [](Number left, Number right) { return Int128{left} + right; });
    case '-':
      return on_integers(call, type, [](Number left, Number right) { return Int128{left} - right; });
    case '*':
      return on_integers(call, type, [](Number left, Number right) { return Int128{left} * right; });
    case '/':
      // The processor traps when the lowest integer is divided by -1.
      return on_integers(
          call, type, [=](Number left, Number right) { return right == -1 ? -Int128{left} : left / divisor(right); });
    default:
      return on_integers(call, call.type(1),
                         [=](Number left, Number right) { return right == -1 ? 0 : left % divisor(right); });
  }
}

Expr real_arithmetic(Call& call) {
  const DataType type = call.unify();
  const auto make = [&](auto operation) {
    return call.make(type, strict([operation, is_narrow = type.id == TypeId::float32](Value& out, Arguments in) {
                       out.real = operation(in[0].real, in[1].real);
                       if (is_narrow) out.real = static_cast<float>(out.real);
                     }));
  };
  if (call.name == "+") return make(std::plus());
  if (call.name == "-") return make(std::minus());
  if (call.name == "*") return make(std::multiplies());
  if (call.name == "/") return make(std::divides());
  return make([](double left, double right) { return std::fmod(left, right); });
}

// These are Flink's rules for the precision and the scale.
DataType decimal_result(char operation, const DataType& left, const DataType& right) {
  const int left_whole = left.precision - left.scale;
  const int right_whole = right.precision - right.scale;
  const int scale = std::max(left.scale, right.scale);
  if (operation == '*') return bounded_decimal(left.precision + right.precision + 1, left.scale + right.scale);
  if (operation == '%') return bounded_decimal(std::min(left_whole, right_whole) + scale, scale);
  if (operation != '/') return bounded_decimal(std::max(left_whole, right_whole) + scale + 1, scale);
  const int quotient_scale = std::max(6, left.scale + right.precision + 1);
  return bounded_decimal(left_whole + right.scale + quotient_scale, quotient_scale);
}

Expr decimal_arithmetic(Call& call) {
  for (Expr& each : call.arguments) each = cast(each, as_decimal(each->type), call.zone);
  const char operation = call.name.front();
  const DataType type = decimal_result(operation, call.type(0), call.type(1));
  const auto compute = operation == '*'   ? multiply_decimals
                       : operation == '/' ? divide_decimals
                       : operation == '%' ? decimal_remainder
                                          : add_decimals;
  return call.make(type, strict([=, left = call.type(0).scale, right = call.type(1).scale](Value& out, Arguments in) {
                     out.decimal = compute({in[0].decimal, left},
                                           {operation == '-' ? -in[1].decimal : in[1].decimal, right}, type);
                   }));
}

// A date stays a date, so the part of an interval that is less than a day is dropped.
Expr shift_time(Call& call) {
  DataType type = call.type(0);
  const bool by_months = call.type(1).id == TypeId::month_interval;
  const Expression& interval = *call.arguments[1];
  if (type.is_timestamp() && !by_months && (!interval.is_constant() || interval.value.integer % micros_per_second != 0))
    type.precision = std::max(type.precision, 3);
  const std::int64_t unit = type.id == TypeId::date ? micros_per_day : 1;
  return call.make(type, strict([=, sign = call.name == "+" ? 1 : -1](Value& out, Arguments in) {
                     const std::int64_t from = checked_timestamp(Int128{in[0].integer} * unit);
                     const Int128 by = Int128{in[1].integer} * sign;
                     out.integer = (by_months ? add_months(from, checked_integer(by, TypeId::int64))
                                              : checked_timestamp(from + by / unit * unit)) /
                                   unit;
                   }));
}

Expr time_arithmetic(Call& call) {
  const bool commutes = call.name == "+" || call.name == "*";
  const bool adds = call.name == "+" || call.name == "-";
  if (commutes && (call.type(1).is_date_or_timestamp() || call.type(0).is_integer()))
    std::swap(call.arguments[0], call.arguments[1]);
  if (adds && call.type(0).is_date_or_timestamp() && call.type(1).is_interval()) return shift_time(call);
  if (call.type(0).is_interval() && (adds ? call.type(0) == call.type(1) : commutes && call.type(1).is_integer())) {
    return call.make(
        call.type(0), strict([operation = call.name.front()](Value& out, Arguments in) {
          const Int128 left = in[0].integer;
          const Int128 right = in[1].integer;
          const Int128 result = operation == '*' ? left * right : operation == '+' ? left + right : left - right;
          out.integer = checked_integer(result * 2, TypeId::int64) / 2;  // So it can always be negated.
        }));
  }
  call.refuse(call.type(1).is_date_or_timestamp() ? "for the time between two times, use TIMESTAMPDIFF"
              : call.type(0).is_text() || call.type(1).is_text()
                  ? std::string("strings are joined with ||. ") + text_as_number
                  : "");
}

Expr arithmetic(Call& call) {
  call.expect("xx");
  if (call.name == "MOD") call.name = "%";
  for (const int side : {0, 1}) {
    if (call.type(side).id != TypeId::null) continue;
    const DataType& other = call.type(1 - side);
    call.arguments[side] = null_of(other.is_date_or_timestamp() ? DataType(TypeId::day_interval)
                                   : other.id == TypeId::null   ? DataType(TypeId::int32)
                                                                : other);
  }
  if (!call.type(0).is_number() || !call.type(1).is_number()) return time_arithmetic(call);
  if (call.type(0).is_integer() && call.type(1).is_integer()) return integer_arithmetic(call);
  return call.type(0).is_real() || call.type(1).is_real() ? real_arithmetic(call) : decimal_arithmetic(call);
}

Expr negation(Call& call) {
  if (!call.type(0).is_interval()) call.expect("n");
  return call.make(call.type(0), strict([type = call.type(0)](Value& out, Arguments in) {
                     if (type.is_real()) return void(out.real = -in[0].real);
                     if (type.id == TypeId::decimal) return void(out.decimal = -in[0].decimal);
                     out.integer = checked_integer(-Int128{in[0].integer}, type.is_integer() ? type : TypeId::int64);
                   }));
}

}  // namespace

void define_arithmetic(Functions& functions) {
  functions.define("+,-,*,/,%,MOD", arithmetic);
  functions.define("UNARY -", negation);
}

}  // namespace millrace::detail::sql
