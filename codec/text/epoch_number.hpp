#pragma once

#include <cstdint>

#include <millrace/codec/text/decimal.hpp>

/// Numbers as times, when no `--time-format` gives their unit.
namespace millrace::detail {

/// A whole number up to one of these is taken for milliseconds from some start, as tests and simulations write them.
/// Text has the lower limit, because dates such as `46122` and `260410` come in the cells of spreadsheets and logs.
inline constexpr std::int64_t largest_count_in_json = 10'000'000;
inline constexpr std::int64_t largest_count_in_text = 9'999;

/// Throws a `BadRecord` that names the likelier format, unless the number can only be meant as milliseconds.
/// `milliseconds` is its value, rounded down.
void require_plain_millis(const Decimal& number, Decimal::Floor milliseconds, std::int64_t largest_count);

}  // namespace millrace::detail
