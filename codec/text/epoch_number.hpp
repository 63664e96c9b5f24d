#pragma once

#include <cstdint>

#include <millrace/codec/text/decimal.hpp>

/// Decides whether a number can be read as a time when no `--time-format` gives its unit.
namespace millrace::detail {

/// A whole number up to these limits is read as milliseconds, because tests and simulations write such small times. The
/// limit for text is lower, because spreadsheets and logs have dates such as `46122` and `260410`.
inline constexpr std::int64_t largest_count_in_json = 10'000'000;
inline constexpr std::int64_t largest_count_in_text = 9'999;

/// Throws `BadRecord` unless the number can only mean milliseconds. The message suggests the more likely format.
/// `milliseconds` is the value of the number, rounded down.
void require_plain_millis(const Decimal& number, Decimal::Floor milliseconds, std::int64_t largest_count);

}  // namespace millrace::detail
