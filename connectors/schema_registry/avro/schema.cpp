#include <millrace/connectors/schema_registry/avro/schema.hpp>

#include <algorithm>
#include <array>
#include <set>

#include <fmt/format.h>

#include <millrace/codec/faults.hpp>
#include <millrace/codec/text/text.hpp>

namespace millrace::detail::avro {
namespace {

constexpr std::array<std::string_view, 14> kind_names{"null",   "boolean", "int",  "long",  "float", "double", "bytes",
                                                      "string", "record",  "enum", "array", "map",   "union",  "fixed"};
constexpr std::size_t most_inlined_skip_steps = 16;
// Names are limited because each type holds a copy of its namespace.
constexpr std::size_t longest_name = 1024;
constexpr std::size_t largest_schema = std::size_t{4} << 20;

std::optional<Node::Kind> kind_named(std::string_view name) {
  const auto* found = std::ranges::find(kind_names, name == "error" ? "record" : name);
  return found != kind_names.end() && name != "union"
             ? std::optional(static_cast<Node::Kind>(found - kind_names.begin()))
             : std::nullopt;
}

const Json& required(const Json& object, std::string_view name) {
  if (const Json* found = member_of(object, name)) return *found;
  throw BadRecord(fmt::format("\"{}\" is missing in {}", name, excerpt(object.dump())));
}

std::span<const Json> list_at(const Json& object, std::string_view name) {
  const Json& list = required(object, name);
  if (!list.is_array()) throw BadRecord(fmt::format("\"{}\" must be an array", name));
  return list.elements();
}

std::string unqualified(const std::string& name) { return name.substr(name.rfind('.') + 1); }

std::vector<std::string> aliases_in(const Json& given) {
  std::vector<std::string> aliases;
  if (member_of(given, "aliases") == nullptr) return aliases;
  for (const Json& alias : list_at(given, "aliases")) aliases.push_back(unqualified(alias.as_string()));
  return aliases;
}

// A logical type that is unknown, or that does not suit its underlying type, is ignored, as the specification requires.
void parse_logical(const Json& given, Node& node) {
  const auto text = [&](std::string_view name) {
    return member_of(given, name) != nullptr ? member_of(given, name)->text() : "";
  };
  const auto digits = [&](std::string_view name) {
    const std::string number = text(name);
    return number.size() <= 4 && std::ranges::all_of(number, is_digit) ? std::stoi("0" + number) : -1;
  };
  const std::string logical = text("logicalType");
  node.connect_name = text("connect.name");
  // Avro's times of day mean the same as these Kafka Connect types.
  if (logical == "time-millis") node.connect_name = "io.debezium.time.Time";
  if (logical == "time-micros") node.connect_name = "io.debezium.time.MicroTime";
  if (node.kind == Node::Kind::string && text("contentType") == "application/json") node.logical = Node::Logical::json;
  if (node.kind == Node::Kind::int32 && logical == "date") node.logical = Node::Logical::date;
  if ((node.kind == Node::Kind::bytes || node.kind == Node::Kind::fixed) && logical == "decimal") {
    node.precision = digits("precision");
    node.scale = digits("scale");
    if (node.precision > 0 && node.scale >= 0 && node.scale <= node.precision) node.logical = Node::Logical::decimal;
  }
  for (const auto& [unit, ticks] : {std::pair("millis", 1000), {"micros", 1'000'000}, {"nanos", 1'000'000'000}}) {
    const bool local = logical == std::string("local-timestamp-") + unit;
    if (node.kind != Node::Kind::int64 || (!local && logical != std::string("timestamp-") + unit)) continue;
    node.logical = local ? Node::Logical::local_timestamp : Node::Logical::timestamp;
    node.ticks_per_second = ticks;
  }
}

}  // namespace

std::string_view name_of(Node::Kind kind) { return kind_names.at(static_cast<std::size_t>(kind)); }

bool is_name(std::string_view name) {
  const auto allowed = [](char c) {
    return c == '_' || is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  };
  return !name.empty() && !is_digit(name.front()) && std::ranges::all_of(name, allowed);
}

const Json* member_of(const Json& object, std::string_view name) {
  const auto found = std::ranges::find(object.names(), name);
  return found == object.names().end() ? nullptr : &object.elements()[found - object.names().begin()];
}

std::string Node::described() const {
  if (logical == Logical::decimal) return fmt::format("decimal({},{})", precision, scale);
  if (is_time()) return logical == Logical::date ? "date" : fmt::format("timestamp in 1/{} s", ticks_per_second);
  return std::string(name_of(kind)) + (is_named() ? " " + name : "");
}

Tree::Tree(std::string_view text, std::span<const std::string_view> references) {
  const auto parse_text = [&](std::string_view each) {
    if (each.size() > largest_schema) throw BadRecord(fmt::format("it is over {} MiB", largest_schema >> 20));
    return parse(Json::parse(each.substr(each.starts_with("\xef\xbb\xbf") ? 3 : 0)), "");
  };
  try {
    for (const std::string_view reference : references) parse_text(reference);
    root_ = parse_text(text);
  } catch (const BadRecord& bad) {
    throw BadRecord(fmt::format("it is no Avro schema: {}", bad.what()));
  }
}

const Node* Tree::parse(const Json& given, const std::string& space) {
  if (given.is_string()) return parse_name(given.as_string(), space);
  if (given.is_array()) return parse_union(given, space);
  const Json& type = required(given, "type");
  const std::optional<Node::Kind> kind = type.is_string() ? kind_named(type.as_string()) : std::nullopt;
  if (!kind) return parse(type, space);
  if (Node{*kind}.is_named()) return parse_named(*kind, given, space);
  Node& node = nodes_.emplace_back(*kind);
  if (kind == Node::Kind::array || kind == Node::Kind::map)
    node.parts.push_back(parse(required(given, kind == Node::Kind::array ? "items" : "values"), space));
  parse_logical(given, node);
  return &node;
}

const Node* Tree::parse_name(const std::string& name, const std::string& space) {
  if (const auto kind = kind_named(name); kind && kind <= Node::Kind::string) return &nodes_.emplace_back(*kind);
  for (const std::string& full : {(space + '.').append(name), name}) {
    if (const auto found = named_.find(full); found != named_.end()) return found->second;
  }
  throw BadRecord(fmt::format("the type {} is not defined", excerpt(name)));
}

const Node* Tree::parse_union(const Json& given, const std::string& space) {
  Node& node = nodes_.emplace_back(Node::Kind::choice);
  std::set<std::pair<Node::Kind, const Node*>> seen;
  for (const Json& branch : given.elements()) {
    const Node* part = node.parts.emplace_back(parse(branch, space));
    if (part->kind == Node::Kind::choice) throw BadRecord("a union holds another");
    if (!seen.emplace(part->kind, part->is_named() ? part : nullptr).second)
      throw BadRecord(fmt::format("a union has {} twice", part->described()));
  }
  return &node;
}

const Node* Tree::parse_named(Node::Kind kind, const Json& given, const std::string& space) {
  std::string full = required(given, "name").as_string();
  const Json* own_space = member_of(given, "namespace");
  const std::string outer = own_space != nullptr ? own_space->text() : space;
  if (full.find('.') == std::string::npos && !outer.empty()) full = outer + '.' + full;
  if (full.size() > longest_name)
    throw BadRecord(fmt::format("the name {} has over {} bytes", excerpt(full), longest_name));
  Node& node = nodes_.emplace_back(kind, Node::Logical::none, unqualified(full), aliases_in(given));
  node.full_name = full;
  if (!named_.emplace(full, &node).second) throw BadRecord(fmt::format("the type {} is defined twice", excerpt(full)));
  if (kind == Node::Kind::record) {
    parse_fields(given, full.substr(0, full.size() - std::min(full.size(), node.name.size() + 1)), node);
  } else if (kind == Node::Kind::enumeration) {
    for (const Json& symbol : list_at(given, "symbols")) node.symbols.push_back(symbol.as_string());
    node.has_default_symbol = member_of(given, "default") != nullptr;
  } else {
    const std::int64_t size = required(given, "size").as_integer();
    if (size < 0 || size > static_cast<std::int64_t>(max_record_bytes))
      throw BadRecord(fmt::format("a fixed has the size {}", size));
    node.size = size;
    parse_logical(given, node);
  }
  return &node;
}

void Tree::parse_fields(const Json& given, const std::string& space, Node& record) {
  std::set<std::string> names;
  for (const Json& field : list_at(given, "fields")) {
    const std::string& name = required(field, "name").as_string();
    if (!names.insert(name).second) throw BadRecord(fmt::format("a record has the field {} twice", excerpt(name)));
    const Json* default_value = member_of(field, "default");
    try {
      const Node* type = parse(required(field, "type"), space);
      record.fields.push_back(
          {name, aliases_in(field), type, default_value != nullptr ? std::optional(*default_value) : std::nullopt});
    } catch (const BadRecord& bad) {
      throw_within(name, bad);
    }
  }
  std::vector<Node::SkipStep> skip_steps;
  for (const Node::Field& field : record.fields) {
    const std::vector<Node::SkipStep>& inner = field.node->skip_steps;
    const bool in_place = !inner.empty() && inner.size() <= most_inlined_skip_steps;
    in_place ? void(skip_steps.insert(skip_steps.end(), inner.begin(), inner.end()))
             : skip_steps.push_back({field.node->kind, field.node});
  }
  record.skip_steps = std::move(skip_steps);
}

}  // namespace millrace::detail::avro
