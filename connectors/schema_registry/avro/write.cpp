#include <algorithm>

#include <fmt/format.h>

#include <millrace/codec/binary/wire.hpp>
#include <millrace/codec/faults.hpp>
#include <millrace/codec/json/json_writer.hpp>
#include <millrace/codec/reflect/values.hpp>
#include <millrace/codec/text/text.hpp>
#include <millrace/connectors/schema_registry/avro/typed.hpp>

namespace millrace::detail::avro {
namespace {

void write_number(const Node& node, Int128 value, std::string& out) {
  if (node.logical == Node::Logical::decimal) return append_decimal(node, value, out);
  if (value != (node.kind == Node::Kind::int32 ? static_cast<std::int32_t>(value) : static_cast<std::int64_t>(value)))
    throw BadRecord(fmt::format("{} does not fit a {}", value, node.described()));
  wire::append_signed(static_cast<std::int64_t>(value), out);
}

void write_string(std::string_view text, std::string& out) {
  is_utf8(text) ? append_text(text, out) : append_text(as_utf8(text), out);
}

void write_enum(const Node& node, const Type& type, const void* value, std::string& out) {
  const Int128 number = load_integer(*type.element, value);
  const std::vector<Field>& names = type.layout().fields;
  if (names.empty()) return write_number(node, number, out);
  const auto name = std::ranges::find(names, static_cast<std::int64_t>(number), &Field::value);
  if (name == names.end())
    throw BadRecord(fmt::format("{} is none of the values of {} that have names", number, type.name));
  node.kind == Node::Kind::string ? write_string(name->name, out) : wire::append_signed(name - names.begin(), out);
}

void write_value(const Node& node, const Type& type, const void* value, int depth, std::string& out);

// For an optional, null is the first branch. If the optional holds a variant, the variant's alternatives follow.
void write_union(const Node& node, const Type* type, const void* value, int depth, std::string& out) {
  std::size_t branch = 0;
  if (type->kind == Kind::optional) {
    value = type->choice->get(value);
    if (value == nullptr) return out.push_back(0);
    type = type->element;
    ++branch;
  }
  if (type->kind == Kind::variant) {
    const Type* held = alternative_of(*type, value).type;
    branch += type->choice->index(value);
    value = type->choice->get(value);
    type = held;
  }
  wire::append_signed(static_cast<std::int64_t>(branch), out);
  write_value(*node.parts[branch], *type, value, depth, out);
}

void write_items(const Node& node, const Type& type, const void* value, int depth, std::string& out) {
  if (const std::size_t count = type.collection->size(value); count > 0)
    wire::append_signed(static_cast<std::int64_t>(count), out);
  type.collection->for_each(value, [&](const void* key, const void* element) {
    if (key != nullptr) write_string(key_text(*type.key, key), out);
    write_value(*node.parts.front(), *type.element, element, depth, out);
  });
  out.push_back(0);
}

void write_value(const Node& node, const Type& type, const void* value, int depth, std::string& out) {
  switch (type.kind) {
    case Kind::nothing:
      return;
    case Kind::boolean:
      return out.push_back(as<bool>(value) ? 1 : 0);
    case Kind::integer:
      return write_number(node, load_integer(type, value), out);
    case Kind::real:
      return type.size == sizeof(float) ? append_real(load<float>(value), out) : append_real(load<double>(value), out);
    case Kind::string:
      return write_string(as<std::string>(value), out);
    case Kind::bytes:
      return append_text(as<Bytes>(value).data, out);
    case Kind::json:
    case Kind::custom:
      return append_text(encoded(type, value), out);
    case Kind::time:
      return write_number(node,
                          floor_divide(load_integer(*type.element, value) * type.tick_numerator * node.ticks_per_second,
                                       Int128{type.tick_denominator} * seconds_of(node)),
                          out);
    case Kind::duration:
      return write_value(node, *type.element, value, depth, out);
    case Kind::enumeration:
      return write_enum(node, type, value, out);
    case Kind::optional:
    case Kind::variant:
      return write_union(node, &type, value, depth, out);
    default:
      break;
  }
  if (++depth > max_nesting) throw BadRecord(fmt::format("it is nested deeper than {}", max_nesting));
  if (type.collection != nullptr) return write_items(node, type, value, depth, out);
  for (auto field = node.fields.begin(); const Field& member : type.layout().fields) {
    try {
      write_value(*field->node, *member.type, member.in(value), depth, out);
    } catch (const BadRecord& bad) {
      throw_within(field->name, bad);
    }
    ++field;
  }
}

}  // namespace

void write(const Node& node, const Type& type, const void* value, std::string& out) try {
  write_value(node, type, value, 0, out);
} catch (const BadRecord& bad) {
  throw Error(fmt::format("a value cannot be written as Avro: {}", bad.what()));
}

}  // namespace millrace::detail::avro
