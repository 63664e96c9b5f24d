// A fingerprint is the CRC-64-AVRO of a schema's Parsing Canonical Form. That form keeps only the parts of a schema
// that affect how data is parsed.
#include <set>

#include <millrace/connectors/schema_registry/avro/schema.hpp>

namespace millrace::detail::avro {
namespace {

Json canonical(const Node& node, std::set<const Node*>& defined) {
  if (node.kind <= Node::Kind::string) return name_of(node.kind);
  if (node.is_named() && !defined.insert(&node).second) return node.full_name;
  Json list = Json::array();
  for (const Node* part : node.parts) list.push_back(canonical(*part, defined));
  for (const std::string& symbol : node.symbols) list.push_back(symbol);
  for (const Node::Field& field : node.fields)
    list.push_back(Json::object({{"name", field.name}, {"type", canonical(*field.node, defined)}}));
  if (node.kind == Node::Kind::choice) return list;

  Json form;
  if (node.is_named()) form.set("name", node.full_name);
  form.set("type", name_of(node.kind));
  if (node.kind == Node::Kind::fixed) return form.set("size", node.size);
  if (node.is_named()) return form.set(node.kind == Node::Kind::record ? "fields" : "symbols", std::move(list));
  return form.set(node.kind == Node::Kind::array ? "items" : "values", list[0]);
}

}  // namespace

std::string fingerprint(const Node& root) {
  constexpr std::uint64_t polynomial = 0xc15d213aa4d7a795;
  std::set<const Node*> defined;
  std::uint64_t crc = polynomial;
  for (const char byte : canonical(root, defined).dump()) {
    crc ^= static_cast<unsigned char>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc % 2 == 1 ? polynomial : 0);
  }
  std::string bytes;
  for (int shift = 0; shift < 64; shift += 8) bytes.push_back(static_cast<char>(crc >> shift));
  return bytes;
}

}  // namespace millrace::detail::avro
