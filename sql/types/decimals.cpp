#include <millrace/sql/types/decimals.hpp>

#include <algorithm>
#include <cmath>

#include <boost/multiprecision/cpp_int.hpp>
#include <fmt/format.h>

namespace millrace::detail::sql {
namespace {

// This holds 38 digits that are shifted by twice as many places.
using Wide = boost::multiprecision::int512_t;

Wide widened(Scaled number, int scale) { return Wide(number.digits) * pow(Wide(10), scale - number.scale); }

// Returns false if the digits do not fit in 128 bits at the larger scale.
bool shift_to(int scale, Scaled number, Int128& digits) {
  return scale - number.scale <= most_decimal_digits &&
         !__builtin_mul_overflow(number.digits, power_of_ten(scale - number.scale), &digits);
}

template <class Integer>
Integer quotient(const Integer& dividend, const Integer& divisor, Rounding rounding = Rounding::nearest) {
  const auto size = [](const Integer& number) { return number < 0 ? Integer(-number) : number; };
  const Integer rest = size(dividend % divisor);
  const bool is_negative = (dividend < 0) != (divisor < 0);
  const bool goes_outward = rounding == Rounding::nearest
                                ? rest >= size(divisor) - rest
                                : rest != 0 && rounding == (is_negative ? Rounding::down : Rounding::up);
  return dividend / divisor + (!goes_outward ? 0 : is_negative ? -1 : 1);
}

Int128 checked_digits(Int128 digits, const DataType& result) {
  if (!fits_precision(digits, result.precision)) throw_overflow(result);
  return digits;
}

Int128 narrowed(const Wide& digits, int scale, const DataType& result) {
  const Wide factor = pow(Wide(10), std::abs(scale - result.scale));
  const Wide scaled = scale > result.scale ? quotient(digits, factor) : Wide(digits * factor);
  if (abs(scaled) >= Wide(power_of_ten(result.precision))) throw_overflow(result);
  return static_cast<Int128>(scaled);
}

}  // namespace

void throw_overflow(const DataType& type) { throw Error(fmt::format("the result does not fit {}", to_string(type))); }

void throw_division_by_zero() { throw Error("division by zero"); }

Int128 rescale(Scaled number, const DataType& result) {
  if (number.scale == result.scale) return checked_digits(number.digits, result);
  if (number.scale - result.scale > most_decimal_digits) return narrowed(number.digits, number.scale, result);
  if (number.scale > result.scale)
    return checked_digits(quotient(number.digits, power_of_ten(number.scale - result.scale)), result);
  if (!shift_to(result.scale, number, number.digits)) throw_overflow(result);
  return checked_digits(number.digits, result);
}

Int128 add_decimals(Scaled left, Scaled right, const DataType& result) {
  const int scale = std::max(left.scale, right.scale);
  Int128 one = 0;
  Int128 other = 0;
  if (shift_to(scale, left, one) && shift_to(scale, right, other) && !__builtin_add_overflow(one, other, &one))
    return rescale({one, scale}, result);
  return narrowed(widened(left, scale) + widened(right, scale), scale, result);
}

Int128 multiply_decimals(Scaled left, Scaled right, const DataType& result) {
  const int scale = left.scale + right.scale;
  Int128 product = 0;
  if (!__builtin_mul_overflow(left.digits, right.digits, &product)) return rescale({product, scale}, result);
  return narrowed(Wide(left.digits) * Wide(right.digits), scale, result);
}

Int128 divide_decimals(Scaled left, Scaled right, const DataType& result) {
  if (right.digits == 0) throw_division_by_zero();
  const int scale = std::max(result.scale + right.scale, left.scale);
  if (Int128 dividend = 0; scale == result.scale + right.scale && shift_to(scale, left, dividend))
    return checked_digits(quotient(dividend, right.digits), result);
  return narrowed(quotient(widened(left, scale), widened(right, scale - result.scale)), result.scale, result);
}

Int128 decimal_remainder(Scaled left, Scaled right, const DataType& result) {
  if (right.digits == 0) throw_division_by_zero();
  const int scale = std::max(left.scale, right.scale);
  return narrowed(widened(left, scale) % widened(right, scale), scale, result);
}

std::strong_ordering compare_decimals(Scaled left, Scaled right) {
  const int scale = std::max(left.scale, right.scale);
  Int128 one = 0;
  Int128 other = 0;
  if (shift_to(scale, left, one) && shift_to(scale, right, other)) return one <=> other;
  return widened(left, scale).compare(widened(right, scale)) <=> 0;
}

Int128 round_decimal(Scaled number, int places, Rounding rounding, const DataType& result) {
  if (places >= number.scale) return rescale(number, result);
  places = std::max(places, -most_decimal_digits - 1);
  const int dropped = number.scale - places;
  if (places >= 0) return rescale({quotient(number.digits, power_of_ten(dropped), rounding), places}, result);
  return narrowed(quotient(Wide(number.digits), Wide(pow(Wide(10), dropped)), rounding), places, result);
}

double decimal_to_real(Scaled number) {
  // Within these limits both numbers are exact as doubles, so their quotient is rounded only once.
  if (fits_precision(number.digits, 15) && number.scale <= 22)
    return static_cast<double>(number.digits) / static_cast<double>(power_of_ten(number.scale));
  const std::string text = fmt::format("{}e-{}", number.digits, number.scale);
  return Decimal::parse(text)->to_real<double>();
}

Int128 real_to_decimal(double number, const DataType& result) {
  if (!std::isfinite(number)) throw_overflow(result);
  const std::string text = fmt::to_string(number);
  const std::optional<Int128> digits = Decimal::parse(text)->rounded(result.scale);
  if (!digits) throw_overflow(result);
  return checked_digits(*digits, result);
}

}  // namespace millrace::detail::sql
