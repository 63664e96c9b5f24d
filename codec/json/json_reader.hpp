#pragma once

#include <string_view>

#include <millrace/codec/json/json_value.hpp>
#include <millrace/codec/reflect/descriptor.hpp>
#include <millrace/codec/text/text_rules.hpp>

namespace millrace::detail {

/// These check all of `text`, overwrite all of `into`, and throw `BadRecord`.
void read_json(const Type& type, std::string_view text, const TextRules& rules, void* into);
void read_json(std::string_view text, Json& into);

/// As `read_json`, and also throws if `type` is a struct with fields and the text has fields, but none of those.
void read_json_with_declared_fields(const Type& type, std::string_view text, const TextRules& rules, void* into);

}  // namespace millrace::detail
