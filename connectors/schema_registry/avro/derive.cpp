#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <millrace/codec/reflect/values.hpp>
#include <millrace/connectors/schema_registry/avro/typed.hpp>

namespace millrace::detail::avro {
namespace {

Json logical(const char* type, const char* name) { return Json::object({{"type", type}, {"logicalType", name}}); }

Json decimal_schema(int precision, int scale) {
  if (precision < 1 || precision > most_digits || scale < 0 || scale > precision)
    throw SetupError(fmt::format("a decimal needs a precision from 1 to {}, and a scale from 0 to that", most_digits));
  return logical("bytes", "decimal").set("precision", precision).set("scale", scale);
}

Json time_schema(const Type& type) {
  if (type.tick_numerator == 86'400) return logical("int", "date");
  const std::int64_t ticks = type.tick_denominator / type.tick_numerator;
  return logical("long", ticks <= 1000        ? "timestamp-millis"
                         : ticks <= 1'000'000 ? "timestamp-micros"
                                              : "timestamp-nanos");
}

// In a default value, each byte is written as the Unicode character with the same number.
Json as_latin1(std::string_view bytes) {
  std::string text = "\"";
  for (const char byte : bytes) text += fmt::format("\\u{:04x}", static_cast<unsigned char>(byte));
  return Json::parse(text + '"');
}

// Reads a value, and returns it in the form of a schema's "default". Returns nothing if a default cannot express the
// value. For example, the default of a union must be of its first branch.
std::optional<Json> default_in(Input& in, const Node& node) {
  Json parts = node.kind == Node::Kind::array ? Json::array() : Json::object();
  bool whole = true;
  const auto part = [&](const Node& of) {
    const std::optional<Json> value = default_in(in, of);
    whole = whole && value;
    return value.value_or(Json());
  };
  switch (node.kind) {
    case Node::Kind::null:
      return Json();
    case Node::Kind::boolean:
      return in.boolean();
    case Node::Kind::int32:
    case Node::Kind::int64:
      return in.number();
    case Node::Kind::float32:
    case Node::Kind::float64:
      parts = node.kind == Node::Kind::float32 ? in.real<float>() : in.real<double>();
      whole = !parts.is_null();
      break;
    case Node::Kind::bytes:
    case Node::Kind::fixed:
      return as_latin1(in.bytes(node));
    case Node::Kind::string:
      return in.bytes();
    case Node::Kind::enumeration:
      return node.symbols[in.index(node.symbols.size())];
    case Node::Kind::choice: {
      const std::size_t branch = in.index(node.parts.size());
      whole = branch == 0;
      parts = part(*node.parts[branch]);
      break;
    }
    case Node::Kind::array:
      in.items([&](std::size_t) { parts.push_back(part(*node.parts.front())); });
      break;
    case Node::Kind::map:
      in.items([&](std::size_t) {
        const std::string_view key = in.bytes();
        parts.set(key, part(*node.parts.front()));
      });
      break;
    case Node::Kind::record:
      for (const Node::Field& field : node.fields) parts.set(field.name, part(*field.node));
  }
  return whole ? std::optional(parts) : std::nullopt;
}

class Deriver {
 public:
  /// To encode a member's default, the schema of the member's type is needed. A second deriver, without defaults, makes
  /// that schema.
  explicit Deriver(bool with_defaults) : with_defaults_(with_defaults) {}

  Json derive(const Type& type, const Field* member = nullptr) {
    const bool is_decimal = member != nullptr && member->precision != 0;
    if (is_decimal && type.kind != Kind::integer && type.kind != Kind::optional)
      throw SetupError(fmt::format("the member '{}' must be an integer to be a decimal", member->member));
    switch (type.kind) {
      case Kind::nothing:
        return "null";
      case Kind::boolean:
        return "boolean";
      case Kind::integer:
        if (is_decimal) return decimal_schema(member->precision, member->scale);
        if (type.is_decimal()) return decimal_schema(type.precision, type.scale);
        if (type.size > 8) return decimal_schema(most_digits, 0);
        return type.size < (type.is_signed ? 8 : 4) ? "int" : "long";
      case Kind::real:
        return type.size == sizeof(float) ? "float" : "double";
      case Kind::string:
        return "string";
      case Kind::json:
        return Json::object({{"type", "string"}, {"contentType", "application/json"}});
      case Kind::bytes:
      case Kind::custom:
        return "bytes";
      case Kind::time:
        return time_schema(type);
      case Kind::duration:
        return derive(*type.element);
      case Kind::enumeration:
        return derive_enum(type);
      case Kind::optional:
      case Kind::variant:
        return derive_union(type, member);
      case Kind::list:
      case Kind::set:
        return Json::object({{"type", "array"}, {"items", derive(*type.element)}});
      case Kind::map:
        return Json::object({{"type", "map"}, {"values", derive(*type.element)}});
      default:
        return derive_record(type);
    }
  }

 private:
  // Defines a type at its first use, and refers to it by name afterwards. If two types have the same name, the second
  // gets a number appended.
  Json define(const Type& type, const char* kind, std::string name) {
    if (const auto known = names_.find(&type); known != names_.end()) return known->second;
    if (!is_name(name))
      throw SetupError(fmt::format("'{}' is no name in Avro; specialize type_tag for that type", name));
    const std::string stem = name;
    for (int number = 2; !taken_.insert(name).second; ++number) name = stem + std::to_string(number);
    return Json::object({{"type", kind}, {"name", names_[&type] = name}});
  }

  Json derive_enum(const Type& type) {
    const std::vector<Field>& names = type.layout().fields;
    if (names.empty()) return derive(*type.element);
    if (!std::ranges::all_of(names, is_name, &Field::name)) return "string";
    Json schema = define(type, "enum", std::string(type.name));
    if (schema.is_string()) return schema;
    Json symbols = Json::array();
    for (const Field& name : names) symbols.push_back(name.name);
    return schema.set("symbols", symbols);
  }

  Json derive_union(const Type& type, const Field* member) {
    Json branches = Json::array();
    const Type* held = type.kind == Kind::optional ? type.element : &type;
    if (type.kind == Kind::optional) branches.push_back("null");
    if (held->kind != Kind::variant) return branches.push_back(derive(*held, member));
    for (const Field& alternative : held->layout().fields) branches.push_back(derive(*alternative.type));
    return branches;
  }

  Json derive_record(const Type& type) {
    const Layout& layout = type.layout();
    // An event's record is named after the type of its data.
    const auto data = std::ranges::find(layout.fields, "data", &Field::member);
    const bool is_event = data != layout.fields.end() && (data->type->name == type.name || type.name == "variant");
    Json schema = define(type, "record",
                         type.kind == Kind::tuple ? "Tuple"
                         : is_event               ? std::string(data->type->name) + "Event"
                                                  : std::string(type.name));
    if (schema.is_string()) return schema;
    Json fields = Json::array();
    for (const Field& member : layout.fields) {
      const std::string name = type.kind == Kind::tuple ? fmt::format("_{}", fields.size()) : std::string(member.name);
      if (!is_name(name)) throw SetupError(fmt::format("the field '{}' of {} is no name in Avro", name, type.name));
      Json field = Json::object({{"name", name}, {"type", derive(*member.type, &member)}});
      if (member.type->kind == Kind::optional) {
        field.set("default", Json());
      } else if (const std::optional<Json> value =
                     member.defaulted && with_defaults_ ? default_of(member, layout) : std::nullopt) {
        field.set("default", *value);
      }
      if (!member.aliases.empty()) field.set("aliases", Json::array({member.aliases.begin(), member.aliases.end()}));
      fields.push_back(field);
    }
    return schema.set("fields", fields);
  }

  static std::optional<Json> default_of(const Field& member, const Layout& layout) {
    const Tree own(Deriver(false).derive(*member.type, &member).dump());
    std::string bytes;
    write(own.root(), *member.type, member.in(layout.prototype), bytes);
    Input in(bytes);
    return default_in(in, own.root());
  }

  bool with_defaults_;
  std::map<const Type*, std::string> names_;
  std::set<std::string> taken_;
};

// Sets the namespace on the outermost definitions only, because inner definitions inherit it.
Json in_namespace(const Json& schema, const std::string& name_space) {
  if (schema.is_string()) return schema;
  if (member_of(schema, "name") != nullptr) return Json(schema).set("namespace", name_space);
  Json copy = schema.is_array() ? Json::array() : schema;
  if (schema.is_array()) {
    for (const Json& branch : schema.elements()) copy.push_back(in_namespace(branch, name_space));
  }
  for (const char* part : {"items", "values"}) {
    if (const Json* inner = member_of(schema, part)) copy.set(part, in_namespace(*inner, name_space));
  }
  return copy;
}

}  // namespace

Json derive(const Type& type, const std::string& name_space) try {
  Json schema = Deriver(true).derive(type);
  if (!name_space.empty()) schema = in_namespace(schema, name_space);
  const Tree checked(schema.dump());
  return schema;
} catch (const BadRecord& bad) {
  throw SetupError(fmt::format("the type {} cannot be written as Avro, as {}", signature(type), bad.what()));
}

}  // namespace millrace::detail::avro
