#include <millrace/codec/events/connect_wrapper.hpp>

#include <algorithm>

#include <millrace/codec/events/debezium_columns.hpp>
#include <millrace/codec/reflect/field_names.hpp>
#include <millrace/codec/reflect/values.hpp>
#include <millrace/codec/text/text.hpp>

namespace millrace::detail {
namespace {

/// A quick test that saves parsing every other record twice.
bool starts_as_wrapper(std::string_view text) {
  text = trimmed(text);
  if (!text.starts_with('{')) return false;
  text = trimmed(text.substr(1));
  return text.starts_with(R"("schema")") || text.starts_with(R"("payload")");
}

bool reads_wrapper_itself(const Type& type) {
  const Type& plain = without_optional(type);
  if (plain.kind == Kind::record) {
    return std::ranges::any_of(plain.layout().fields, [](const Field& field) {
      return accepts_name(field, "schema") || accepts_name(field, "payload");
    });
  }
  if (plain.kind == Kind::variant) {
    // A struct in a variant needs a "type", which the wrapper lacks.
    return std::ranges::any_of(plain.layout().fields, [](const Field& alternative) {
      return alternative.type->kind != Kind::record && reads_wrapper_itself(*alternative.type);
    });
  }
  return plain.kind == Kind::json || plain.kind == Kind::map || plain.kind == Kind::custom;
}

}  // namespace

ConnectValue open_connect_wrapper(const Json& whole) {
  const Json* payload = whole.size() <= 2 ? exact_member(&whole, "payload") : nullptr;
  if (payload == nullptr) return {whole};
  if (const Json* schema = exact_member(&whole, "schema")) return {*payload, schema->is_object() ? schema : nullptr};
  return {whole.size() == 1 && (payload->is_object() || payload->is_null()) ? *payload : whole};
}

std::optional<std::string> connect_payload_for(const Type& type, std::string_view text, const TextRules& rules) {
  if (!starts_as_wrapper(text) || reads_wrapper_itself(type)) return std::nullopt;
  const Json whole = Json::parse(text);
  const Json* schema = exact_member(&whole, "schema");
  const Json& payload = open_connect_wrapper(whole).value;
  if (&payload == &whole || schema == nullptr) return std::nullopt;
  if (!schema->is_object()) return schema->is_null() ? std::optional(payload.dump()) : std::nullopt;
  std::string columns;
  append_columns(type, payload, schema, ColumnsOf::row, rules, columns);
  return columns;
}

}  // namespace millrace::detail
