#pragma once

#include <string>
#include <string_view>

#include <millrace/codec/json/json_value.hpp>
#include <millrace/codec/reflect/descriptor.hpp>
#include <millrace/codec/text/text_rules.hpp>

/// Converts Debezium's encodings of columns to the JSON that a C++ type reads. Each `schema` parameter is a Kafka
/// Connect schema, or null if the record has none.
namespace millrace::detail {

/// What a set of columns belongs to.
enum class ColumnsOf {
  row,
  /// A MongoDB document, in extended JSON.
  document,
  /// A Kafka key. A decimal that is read as a string stays in base64, because existing tables have stored their rows
  /// under such keys.
  key,
};

/// Appends the value as the JSON that `type` would have written. Dates, times and decimals are converted by the
/// schema's logical types, or by the members' own types if there are none. Throws `BadRecord` if a column cannot be
/// converted.
void append_columns(const Type& type, const Json& value, const Json* schema, ColumnsOf whole, const TextRules& rules,
                    std::string& out);

/// Returns the member of a struct that reads this column of `row`, or null if none does.
[[nodiscard]] const Field* member_for_column(const Type& record, const Json& row, std::string_view column);

/// Returns the part of a struct's schema that describes one field, or null if there is none.
[[nodiscard]] const Json* schema_of_field(const Json* schema, std::string_view name);

/// Returns the member with exactly this name. Returns null if there is none, or if `object` is null.
[[nodiscard]] const Json* exact_member(const Json* object, std::string_view name);

}  // namespace millrace::detail
