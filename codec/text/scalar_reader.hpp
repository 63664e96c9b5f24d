#pragma once

#include <string_view>

#include <millrace/codec/reflect/descriptor.hpp>
#include <millrace/codec/text/decimal.hpp>
#include <millrace/codec/text/text_rules.hpp>

/// Reads single values from text, for both JSON and CSV. Every reader throws `BadRecord` if the text does not fit the
/// type.
namespace millrace::detail {

/// Reads a number into an integer, a real, a duration, or an enum without names.
void read_number(const Type& type, const Decimal& number, void* into);

/// Reads the content of a JSON string into an integer or a real.
void read_quoted_number(const Type& type, std::string_view text, const TextRules& rules, void* into);

/// Reads the content of a JSON string into an integer that has a `decimal` rule. With a scale of 2, `12.50` becomes
/// 1250.
void read_quoted_decimal(const Type& type, int scale, std::string_view text, const TextRules& rules, void* into);

/// Reads a JSON number or a CSV cell into an integer that has a `decimal` rule. The input must be the digits without a
/// point, such as 1250, as the library writes them.
void read_decimal_digits(const Type& type, int scale, const Decimal& number, void* into);

/// Reads a time from a CSV cell or from the content of a JSON string.
void read_time(const Type& type, std::string_view text, const TextRules& rules, void* into);
/// Reads a time from a JSON number.
void read_numeric_time(const Type& type, std::string_view token, const TextRules& rules, void* into);

/// Reads any type from a CSV cell or from a key of a JSON object. For a compound type, the text must be JSON.
void read_text(const Type& type, std::string_view text, const TextRules& rules, void* into);

/// Returns true if `read_text` reads this type from plain text, and false if it expects JSON.
[[nodiscard]] bool is_written_as_text(const Type& type);

}  // namespace millrace::detail
