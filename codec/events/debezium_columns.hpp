#pragma once

#include <string>
#include <string_view>

#include <millrace/codec/json/json_value.hpp>
#include <millrace/codec/reflect/descriptor.hpp>
#include <millrace/codec/text/text_rules.hpp>

/// From Debezium's encodings of columns to the JSON that a C++ type reads. A schema here is Kafka Connect's, and is
/// null where the record has none.
namespace millrace::detail {

/// Appends the value as `type` would have written it. Dates, times and decimals go by the schema's logical types, or
/// else by the members' own. With `is_document`, the value is in MongoDB's extended JSON. Throws `BadRecord`.
void append_columns(const Type& type, const Json& value, const Json* schema, bool is_document, const TextRules& rules,
                    std::string& out);

/// The same for a key, except that a string keeps a decimal's base64, under which tables have stored their rows.
void append_key_columns(const Type& type, const Json& value, const Json* schema, const TextRules& rules,
                        std::string& out);

/// The member of a struct that reads this column of `row`, or null.
[[nodiscard]] const Field* member_for_column(const Type& record, const Json& row, std::string_view column);

/// The part of a struct's schema that describes one field, or null.
[[nodiscard]] const Json* schema_of_field(const Json* schema, std::string_view name);

/// The member of exactly that name. Null if there is none, or `object` is null.
[[nodiscard]] const Json* exact_member(const Json* object, std::string_view name);

}  // namespace millrace::detail
