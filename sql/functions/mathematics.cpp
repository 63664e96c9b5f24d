// The functions of numbers.
#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include <millrace/sql/functions/function.hpp>
#include <millrace/sql/types/decimals.hpp>

namespace millrace::detail::sql {
namespace {

// A double is rounded as the decimal that it is written as, so 2.675 gives 2.68.
double round_real(double number, int places, Rounding rounding) {
  if (rounding == Rounding::down || rounding == Rounding::up)
    return rounding == Rounding::down ? std::floor(number) : std::ceil(number);
  if (!std::isfinite(number)) return number;
  const std::string text = fmt::to_string(std::abs(number));
  const Decimal written = *Decimal::parse(text);
  const std::optional<Decimal::Floor> down = written.floor(places);
  if (!down || down->is_exact) return number;
  const Int128 digits = rounding == Rounding::nearest ? written.rounded(places).value_or(down->value) : down->value;
  const std::string rounded = fmt::format("{}e{}", number < 0 ? -digits : digits, -places);
  return Decimal::parse(rounded)->to_real<double>();
}

DataType rounded_type(const DataType& type, int places, Rounding rounding) {
  if (type.id != TypeId::decimal || places >= type.scale) return type;
  if (rounding == Rounding::down || rounding == Rounding::up) return {TypeId::decimal, type.precision, 0};
  const int scale = std::max(places, 0);
  return {TypeId::decimal, std::min(type.precision - type.scale + 1 + scale, most_decimal_digits), scale};
}

Function rounding_function(const char* signature, Rounding rounding) {
  return [=](Call& call) {
    call.expect(signature);
    const std::int64_t given = call.arguments.size() > 1 ? call.constant_at(1).integer : 0;
    const auto places = static_cast<int>(std::clamp<std::int64_t>(given, -400, 400));
    const DataType from = call.type(0);
    const DataType type = rounded_type(from, places, rounding);
    return call.make(type, strict([=](Value& out, Arguments in) {
                       if (from.is_real()) {
                         out.real = round_real(in[0].real, places, rounding);
                         if (from.id == TypeId::float32) out.real = static_cast<float>(out.real);
                       } else if (from.is_integer()) {
                         const DataType wide(TypeId::decimal, most_decimal_digits);
                         out.integer = checked_integer(round_decimal({in[0].integer, 0}, places, rounding, wide), type);
                       } else {
                         out.decimal = round_decimal({in[0].decimal, from.scale}, places, rounding, type);
                       }
                     }));
  };
}

Expr absolute_value(Call& call) {
  call.expect("n");
  return call.make(call.type(0), strict([type = call.type(0)](Value& out, Arguments in) {
                     if (type.is_real()) return void(out.real = std::abs(in[0].real));
                     const Int128 number = type.is_integer() ? in[0].integer : in[0].decimal;
                     out.decimal = number < 0 ? -number : number;
                     if (type.is_integer()) out.integer = checked_integer(out.decimal, type);
                   }));
}

Expr sign_of(Call& call) {
  call.expect("n");
  DataType type = call.type(0);
  if (type.id == TypeId::decimal) type = bounded_decimal(std::max(type.precision, type.scale + 1), type.scale);
  return call.make(type, strict([type](Value& out, Arguments in) {
                     if (type.is_real()) return void(out.real = in[0].real > 0 ? 1 : in[0].real < 0 ? -1 : in[0].real);
                     const Int128 number = type.is_integer() ? in[0].integer : in[0].decimal;
                     out.decimal = (number > 0 ? 1 : number < 0 ? -1 : 0) * power_of_ten(type.scale);
                   }));
}

}  // namespace

void define_mathematics(Functions& functions) {
  functions.define("ABS", absolute_value);
  functions.define("SIGN", sign_of);
  functions.define("ROUND", rounding_function("n|i", Rounding::nearest));
  functions.define("TRUNCATE", rounding_function("n|i", Rounding::toward_zero));
  functions.define("FLOOR", rounding_function("n", Rounding::down));
  functions.define("CEIL,CEILING", rounding_function("n", Rounding::up));

  const std::initializer_list<std::pair<const char*, double (*)(double)>> of_one_real{
      {"SQRT", std::sqrt},
      {"EXP", std::exp},
      {"LN", std::log},
      {"LOG2", std::log2},
      {"LOG10", std::log10},
      {"SIN", std::sin},
      {"COS", std::cos},
      {"TAN", std::tan},
      {"ASIN", std::asin},
      {"ACOS", std::acos},
      {"ATAN", std::atan},
      {"SINH", std::sinh},
      {"COSH", std::cosh},
      {"TANH", std::tanh},
      {"COT", [](double angle) { return 1 / std::tan(angle); }},
      {"DEGREES", [](double angle) { return angle * (180 / std::numbers::pi); }},
      {"RADIANS", [](double angle) { return angle * (std::numbers::pi / 180); }}};
  for (const auto& [name, compute] : of_one_real)
    functions.define(name, "d", TypeId::float64,
                     [compute](Value& out, Arguments in) { out.real = compute(in[0].real); });
  functions.define("POWER", "dd", TypeId::float64,
                   [](Value& out, Arguments in) { out.real = std::pow(in[0].real, in[1].real); });
  functions.define("ATAN2", "dd", TypeId::float64,
                   [](Value& out, Arguments in) { out.real = std::atan2(in[0].real, in[1].real); });
  functions.define("LOG", "d|d", TypeId::float64, [](Value& out, Arguments in) {
    out.real = in.size() == 1 ? std::log(in[0].real) : std::log(in[1].real) / std::log(in[0].real);
  });
  functions.define("PI", "", TypeId::float64, [](Value& out, Arguments /*in*/) { out.real = std::numbers::pi; });
  functions.define("E", "", TypeId::float64, [](Value& out, Arguments /*in*/) { out.real = std::numbers::e; });
}

}  // namespace millrace::detail::sql
