#include <algorithm>

#include <fmt/format.h>

#include <millrace/connectors/schema_registry/avro/schema.hpp>
#include <millrace/connectors/schema_registry/registry.hpp>
#include <millrace/sql/tables/inference.hpp>

namespace millrace::detail::sql {
namespace {

DataType type_of_avro(const avro::Node& node, std::vector<const avro::Node*> enclosing) {
  using Written = avro::Node::Kind;
  using Logical = avro::Node::Logical;
  if (std::ranges::count(enclosing, &node) > 0) throw TypeError(node.described() + " contains itself");
  enclosing.push_back(&node);
  if (node.logical == Logical::decimal && node.precision <= 38) return {TypeId::decimal, node.precision, node.scale};
  if (node.logical == Logical::date) return TypeId::date;
  if (node.is_time()) {
    return {node.logical == Logical::timestamp ? TypeId::timestamp_ltz : TypeId::timestamp,
            node.ticks_per_second <= 1000 ? 3 : most_timestamp_digits};
  }
  static const std::map<Written, TypeId> scalars{
      {Written::boolean, TypeId::boolean}, {Written::int32, TypeId::int32},     {Written::int64, TypeId::int64},
      {Written::float32, TypeId::float32}, {Written::float64, TypeId::float64}, {Written::bytes, TypeId::bytes},
      {Written::fixed, TypeId::bytes},     {Written::string, TypeId::string},   {Written::enumeration, TypeId::string},
      {Written::null, TypeId::string}};
  if (scalars.contains(node.kind)) return scalars.at(node.kind);
  if (node.kind == Written::array) return array_of(type_of_avro(*node.parts.front(), enclosing));
  if (node.kind == Written::map) return map_of(TypeId::string, type_of_avro(*node.parts.front(), enclosing));
  if (node.kind == Written::choice) {
    if (std::ssize(node.parts) - node.count(Written::null) != 1) throw TypeError("SQL has no type for a union");
    return type_of_avro(*node.parts[node.parts.front()->kind == Written::null ? 1 : 0], enclosing);
  }
  std::vector<std::string> names;
  std::vector<DataType> types;
  for (const avro::Node::Field& field : node.fields) {
    names.push_back(field.name);
    types.push_back(type_of_avro(*field.node, enclosing));
  }
  return row_of(names, types);
}

}  // namespace

void add_registry_columns(Table& table, const Deployment& deployment) {
  RegistryOptions options = deployment.registry;
  if (options.url.empty()) options.url = table.value_format.registry_url;
  if (options.url.empty())
    table.name.at.fail("a table without columns needs the option 'avro-confluent.url', or --schema-registry");
  const std::string subject =
      table.value_format.subject.empty() ? table.topics.front() + "-value" : table.value_format.subject;
  try {
    const std::optional<Schema> schema = Registry(options).latest(subject);
    if (!schema || schema->type != "AVRO") throw Error("the registry has no Avro schema for it");
    std::vector<std::string_view> references;
    references.reserve(schema->references.size());
    for (const Schema& reference : schema->references) references.emplace_back(reference.text);
    const avro::Tree tree(schema->text, references);
    if (tree.root().kind != avro::Node::Kind::record) throw Error("it is not a record");
    for (const avro::Node::Field& field : tree.root().fields)
      table.columns.push_back({field.name, type_of_avro(*field.node, {&tree.root()})});
  } catch (const Error& error) {
    table.name.at.fail(fmt::format("the columns cannot be taken from subject '{}': {}", subject, error.what()));
  }
}

}  // namespace millrace::detail::sql
