#include <millrace/connectors/schema_registry/avro/connect_schema.hpp>

#include <algorithm>

#include <millrace/codec/events/logical_types.hpp>

namespace millrace::detail::avro {
namespace {

// A change event with its rows and columns needs only a few levels. These limits end the walk of a record that contains
// itself.
constexpr int most_connect_levels = 8;
constexpr int most_connect_fields = 100'000;

Json describe_for_connect(const Node& node, int levels_left, int& fields_left) {
  Json schema = Json::object();
  if (levels_left == 0) return schema;
  if (node.kind == Node::Kind::choice) {
    const auto is_value = [](const Node* branch) { return branch->kind != Node::Kind::null; };
    if (std::ranges::count_if(node.parts, is_value) != 1) return schema;
    return describe_for_connect(**std::ranges::find_if(node.parts, is_value), levels_left, fields_left);
  }
  if (node.kind == Node::Kind::float32) schema.set("type", "float");
  if (node.kind == Node::Kind::float64) schema.set("type", "double");
  if (node.logical == Node::Logical::decimal) {
    schema.set("name", connect_decimal);
  } else if (!node.connect_name.empty()) {
    schema.set("name", node.connect_name);
  }
  if (node.kind == Node::Kind::array || node.kind == Node::Kind::map) {
    schema.set(node.kind == Node::Kind::array ? "items" : "values",
               describe_for_connect(*node.parts.front(), levels_left - 1, fields_left));
  }
  Json fields = Json::array();
  for (const Node::Field& field : node.fields) {
    if (--fields_left < 0) break;
    Json part = describe_for_connect(*field.node, levels_left - 1, fields_left);
    if (field.default_value) part.set("default", *field.default_value);
    fields.push_back(std::move(part.set("field", field.name)));
  }
  return std::move(schema.set("fields", std::move(fields)));
}

}  // namespace

Json connect_schema(const Node& node) {
  int fields_left = most_connect_fields;
  return describe_for_connect(node, most_connect_levels, fields_left);
}

}  // namespace millrace::detail::avro
