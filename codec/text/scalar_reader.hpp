#pragma once

#include <string_view>

#include <millrace/codec/reflect/descriptor.hpp>
#include <millrace/codec/text/decimal.hpp>
#include <millrace/codec/text/text_rules.hpp>

/// Single values from text, for JSON and CSV alike. All throw `BadRecord`.
namespace millrace::detail {

/// Into an integer, a real, a duration, or an enum without names.
void read_number(const Type& type, const Decimal& number, void* into);

/// Into an integer or a real, from the content of a JSON string.
void read_quoted_number(const Type& type, std::string_view text, const TextRules& rules, void* into);

/// Into an integer with the rule `decimal`, from the content of a JSON string: `12.50` is 1250 at a scale of 2.
void read_quoted_decimal(const Type& type, int scale, std::string_view text, const TextRules& rules, void* into);

/// The same from a JSON number or a cell, which hold the member's digits as the library writes them: 1250.
void read_decimal_digits(const Type& type, int scale, const Decimal& number, void* into);

/// From a cell or the content of a JSON string.
void read_time(const Type& type, std::string_view text, const TextRules& rules, void* into);
/// From a JSON number.
void read_numeric_time(const Type& type, std::string_view token, const TextRules& rules, void* into);

/// Reads any type from a cell of a CSV file or a key of a JSON object. What is not a single value is JSON there.
void read_text(const Type& type, std::string_view text, const TextRules& rules, void* into);

/// Whether `read_text` takes text as it is for this type, rather than as JSON.
[[nodiscard]] bool is_written_as_text(const Type& type);

}  // namespace millrace::detail
