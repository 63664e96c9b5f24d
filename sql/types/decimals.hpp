#pragma once

#include <compare>

#include <millrace/codec/text/decimal.hpp>
#include <millrace/sql/types/data_type.hpp>

/// Exact arithmetic on decimals. Each result is rounded to its type's scale, with halves away from zero. A function
/// throws `Error` if the result does not fit that type, or for a division by zero.
namespace millrace::detail::sql {

struct Scaled {
  Int128 digits;
  int scale;
};

[[noreturn]] void throw_overflow(const DataType& type);
[[noreturn]] void throw_division_by_zero();

[[nodiscard]] Int128 rescale(Scaled number, const DataType& result);
[[nodiscard]] Int128 add_decimals(Scaled left, Scaled right, const DataType& result);
[[nodiscard]] Int128 multiply_decimals(Scaled left, Scaled right, const DataType& result);
[[nodiscard]] Int128 divide_decimals(Scaled left, Scaled right, const DataType& result);
[[nodiscard]] Int128 decimal_remainder(Scaled left, Scaled right, const DataType& result);
[[nodiscard]] std::strong_ordering compare_decimals(Scaled left, Scaled right);

enum class Rounding { nearest, toward_zero, down, up };

/// Keeps `places` digits after the point. If that is negative, the number is rounded to tens, hundreds and so on.
[[nodiscard]] Int128 round_decimal(Scaled number, int places, Rounding rounding, const DataType& result);

[[nodiscard]] double decimal_to_real(Scaled number);
/// Takes the shortest decimal that stands for the double, so 0.1 gives exactly 0.1.
[[nodiscard]] Int128 real_to_decimal(double number, const DataType& result);

/// Returns the number. Throws `Error` if it does not fit the integer type.
inline std::int64_t checked_integer(Int128 number, const DataType& type) {
  const Int128 limit = Int128{1} << ((8 << (static_cast<int>(type.id) - static_cast<int>(TypeId::int8))) - 1);
  if (number >= limit || number < -limit) throw_overflow(type);
  return static_cast<std::int64_t>(number);
}

}  // namespace millrace::detail::sql
