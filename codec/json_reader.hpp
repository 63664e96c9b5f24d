#pragma once

#include <string_view>

#include <millrace/codec/descriptor.hpp>
#include <millrace/codec/json_value.hpp>
#include <millrace/codec/text_rules.hpp>

namespace millrace::detail {

/// These check all of `text`, overwrite all of `into`, and throw `BadRecord`.
void read_json(const Type& type, std::string_view text, const TextRules& rules, void* into);
void read_json(std::string_view text, Json& into);

}  // namespace millrace::detail
