#pragma once

#include <string_view>

#include <millrace/codec/json/json_value.hpp>
#include <millrace/codec/payload.hpp>
#include <millrace/codec/reflect/descriptor.hpp>
#include <millrace/codec/text/text_rules.hpp>

namespace millrace::detail {

/// These functions validate all of `text` and overwrite all of `into`. They throw `BadRecord` if the text is not valid
/// JSON or does not fit the type.
void read_json(const Type& type, std::string_view text, const TextRules& rules, void* into);
void read_json(std::string_view text, Json& into);

/// Like `read_json`, but also throws if `type` is a struct with fields, and the object has fields but none of the
/// struct's.
void read_json_with_declared_fields(const Type& type, std::string_view text, const TextRules& rules, void* into);

/// Reads a typed row directly if it can, and otherwise from its JSON.
inline void read_typed_row(const Type& type, const TypedRow& row, const TextRules& rules, void* into) {
  if (!row.read(into)) read_json(type, row.json(), rules, into);
}

}  // namespace millrace::detail
