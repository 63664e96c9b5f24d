#pragma once

#include <string_view>

#include <millrace/codec/decimal.hpp>
#include <millrace/codec/descriptor.hpp>
#include <millrace/codec/text_rules.hpp>

/// Single values from text, for JSON and CSV alike. All throw `BadRecord`.
namespace millrace::detail {

/// Into an integer, a real, a duration, or an enum without names.
void read_number(const Type& type, const Decimal& number, void* into);

void read_time(const Type& type, std::string_view text, const TextRules& rules, void* into);

/// Reads any type from a cell of a CSV file or a key of a JSON object. What is not a single value is JSON there.
void read_text(const Type& type, std::string_view text, const TextRules& rules, void* into);

/// Whether `read_text` takes text as it is for this type, rather than as JSON.
[[nodiscard]] bool is_written_as_text(const Type& type);

}  // namespace millrace::detail
