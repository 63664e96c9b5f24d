#include <millrace/codec/events/unlogged_columns.hpp>

#include <algorithm>

#include <millrace/codec/events/debezium_columns.hpp>
#include <millrace/codec/json/json_reader.hpp>
#include <millrace/codec/json/json_writer.hpp>
#include <millrace/codec/reflect/values.hpp>

namespace millrace::detail {
namespace {

constexpr std::string_view placeholder_text = "__debezium_unavailable_value";
// The forms that the placeholder takes in a column of bytes, in an hstore as JSON text, and in an array of UUIDs.
constexpr std::string_view placeholder_in_base64 = "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==";
constexpr std::string_view placeholder_in_hstore = R"({"__debezium_unavailable_value":"__debezium_unavailable_value"})";
constexpr std::string_view placeholder_uuid = "b68a35a7-17ad-35b3-af2a-ae46edb4545a";

Json json_of_value(const Type& type, const void* value) {
  std::string text;
  append_json(type, value, text);
  return Json::parse(text);
}

// Returns true if the value is the zero or empty value of some column type.
bool is_zero(const Json& value) {
  if (value.is_array()) return value.size() == 0;
  if (value.is_object()) return std::ranges::all_of(value.elements(), is_zero);
  std::string_view text = value.scalar_text();
  if (text == "false" || text == "AA==" || text == "{}") return true;
  if (text.starts_with("1970-01-01")) text.remove_prefix(10);
  return text.find_first_not_of("0.:-TZ") == std::string_view::npos &&
         (text.empty() || text.find('0') != std::string_view::npos);
}

bool is_filler(const Json& value, const Json* schema) {
  const Json* column_default = exact_member(schema, "default");
  return is_zero(value) || (column_default != nullptr && *column_default == value);
}

}  // namespace

bool may_have_placeholders(const Type& row) {
  const Type& type = without_optional(row);
  const auto may_be_large = [](const Type& column) {
    return column.kind == Kind::string || column.kind == Kind::bytes || column.kind > Kind::enumeration;
  };
  if (type.kind != Kind::record) return may_be_large(type);
  return std::ranges::any_of(type.layout().fields,
                             [&](const Field& field) { return may_be_large(without_optional(*field.type)); });
}

bool is_placeholder(const Json& column) {
  if (column.is_string()) {
    const std::string_view text = column.scalar_text();
    return text == placeholder_text || text == placeholder_in_base64 || text == placeholder_in_hstore;
  }
  if (column.is_object()) return column.size() == 1 && column.names().front() == placeholder_text;
  if (column.size() == 1) return is_placeholder(column[0]) || column[0].scalar_text() == placeholder_uuid;
  // In an array of numbers, the placeholder has one number for each byte of its text.
  return std::ranges::equal(column.elements(), placeholder_text, [](const Json& number, char byte) {
    return number.is_number() && number.as_double() == static_cast<double>(byte);
  });
}

Json without_placeholders(const Type& type, const Json& row, std::vector<std::string>& unavailable) {
  const Type& held = without_optional(type);
  Json whole = Json::object();
  for (std::size_t index = 0; index < row.size(); ++index) {
    const std::string& name = row.names()[index];
    if (!is_placeholder(row[index])) {
      whole.set(name, row[index]);
    } else if (held.kind != Kind::record) {
      unavailable.push_back(name);
    } else if (const Field* member = member_for_column(held, row, name)) {
      unavailable.emplace_back(member->name);
      whole.set(name, json_of_value(*member->type, member->in(held.layout().prototype)));
    }
  }
  return whole;
}

void restore_columns(const Type& type, std::span<const std::string> names, const void* earlier, void* row) {
  if (type.kind == Kind::record) {
    for (const Field& field : type.layout().fields) {
      if (std::ranges::count(names, field.name) > 0) field.type->assign(field.in(row), field.in(earlier));
    }
    return;
  }
  const Json old_columns = json_of_value(type, earlier);
  Json columns = json_of_value(type, row);
  for (const std::string& name : names) {
    if (const Json* old = exact_member(&old_columns, name)) columns.set(name, *old);
  }
  read_json(type, columns.dump(), rules_or_default(nullptr), row);
}

bool holds_only_key(const Type& type, const Json& row, const Json* schema, const Json& key) {
  const Type& held = without_optional(type);
  std::size_t other_values = 0;
  bool reads_filler = false;
  for (std::size_t index = 0; index < row.names().size(); ++index) {
    const std::string& name = row.names()[index];
    if (exact_member(&key, name) != nullptr) continue;
    if (is_filler(row[index], schema_of_field(schema, name))) {
      reads_filler |= held.kind != Kind::record || member_for_column(held, row, name) != nullptr;
    } else {
      ++other_values;
    }
  }
  return reads_filler && other_values <= (key.is_object() ? 0U : 1U);
}

}  // namespace millrace::detail
