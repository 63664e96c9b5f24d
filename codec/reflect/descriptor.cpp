#include <millrace/codec/reflect/descriptor.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/codec/binary/stored.hpp>
#include <millrace/codec/json/json_value.hpp>
#include <millrace/codec/reflect/nested_types.hpp>
#include <millrace/codec/reflect/values.hpp>
#include <millrace/codec/text/text.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail {
namespace {

std::size_t string_bytes(const std::string& text) {
  constexpr std::size_t allocation_overhead = 16;
  return text.capacity() > std::string().capacity() ? text.capacity() + allocation_overhead : 0;
}

/// `enclosing` holds the records whose signatures are being written. A record that contains itself is written as `^N`,
/// which refers to the record N levels up.
void append_signature(const Type& type, std::vector<const Type*>& enclosing, std::string& out) {
  const auto wrap = [&](std::string_view open, const Type& part, std::string_view close) {
    out += open;
    append_signature(part, enclosing, out);
    out += close;
  };
  const auto parts = [&](char open, char between, char close) {
    out += open;
    for (const Field& field : type.layout().fields) {
      if (&field != type.layout().fields.data()) out += between;
      if (type.kind == Kind::record) out += fmt::format("{}:", field.member);
      append_signature(*field.type, enclosing, out);
    }
    out += close;
  };
  switch (type.kind) {
    case Kind::integer:
      out += type.is_decimal() ? fmt::format("decimal({},{})", type.precision, type.scale)
                               : fmt::format("{}{}", type.is_signed ? 'i' : 'u', type.size * 8);
      return;
    case Kind::real:
      out += fmt::format("f{}", type.size * 8);
      return;
    case Kind::time:
    case Kind::duration:
      return wrap(fmt::format("{}<", name_of(type.kind)), *type.element,
                  fmt::format(",{}/{}>", type.tick_numerator, type.tick_denominator));
    case Kind::map:
      wrap("map<", *type.key, ",");
      return wrap("", *type.element, ">");
    case Kind::enumeration:
    case Kind::optional:
    case Kind::list:
    case Kind::set:
      return wrap(fmt::format("{}<", name_of(type.kind)), *type.element, ">");
    case Kind::tuple:
      return parts('(', ',', ')');
    case Kind::variant:
      return parts('<', '|', '>');
    case Kind::record:
      if (const auto found = std::ranges::find(enclosing, &type); found != enclosing.end()) {
        out += fmt::format("^{}", enclosing.end() - found);
        return;
      }
      enclosing.push_back(&type);
      parts('{', ',', '}');
      return enclosing.pop_back();
    default:
      out += name_of(type.kind);
  }
}

}  // namespace

Layout record_layout(std::string_view name, const void* prototype, std::vector<Field> fields,
                     std::initializer_list<Field> rules) {
  Layout layout{.fields = std::move(fields), .prototype = prototype};
  for (Field& field : layout.fields) {
    field.member = field.name;
    field.tag = tag_of(field.member);
  }
  for (const Field& rule : rules) {
    const auto field = std::ranges::find_if(
        layout.fields, [&](const Field& each) { return each.offset == rule.offset && each.type == rule.type; });
    if (field == layout.fields.end()) {
      throw SetupError(
          fmt::format("field_rules<{}> names a member that its Hana declaration lacks; add it there", name));
    }
    if (!rule.name.empty()) field->name = rule.name;
    field->defaulted |= rule.defaulted;
    field->aliases.insert(field->aliases.end(), rule.aliases.begin(), rule.aliases.end());
    if (rule.precision != 0) std::tie(field->precision, field->scale) = std::pair(rule.precision, rule.scale);
  }
  for (auto field = layout.fields.begin(); field != layout.fields.end(); ++field) {
    for (auto earlier = layout.fields.begin(); earlier != field; ++earlier) {
      if (earlier->name != field->name && earlier->tag != field->tag) continue;
      throw SetupError(fmt::format("the members '{}' and '{}' of {} have the same {}; rename one", earlier->member,
                                   field->member, name, earlier->name == field->name ? "field name" : "tag in state"));
    }
    std::string& lead = layout.json_prefixes.emplace_back(",");
    append_quoted(field->name, lead);
    lead += ':';
  }
  return layout;
}

Layout tuple_layout(std::initializer_list<Field> fields) { return {.fields = fields}; }

Layout array_layout(const Type& element, std::size_t count) {
  Layout layout;
  for (std::size_t i = 0; i < count; ++i) layout.fields.push_back({.type = &element, .offset = i * element.size});
  return layout;
}

Layout variant_layout(std::initializer_list<const Type*> alternatives) {
  Layout layout;
  for (const Type* type : alternatives) {
    const std::string_view name = type->name.empty() ? name_of(type->kind) : type->name;
    const auto same_named = static_cast<std::uint32_t>(std::ranges::count(layout.fields, name, &Field::name));
    layout.fields.push_back({.name = name, .type = type, .tag = tag_of(name) + same_named});
  }
  return layout;
}

void require_whole(const Type& type, std::string_view use) {
  for (const Type* each : nested_types(type)) {
    if (!each->has_layout() || !each->layout().has_undeclared) continue;
    throw SetupError(fmt::format("{} would lose members of struct {}; name all of them in its BOOST_HANA_ADAPT_STRUCT",
                                 use, each->name));
  }
}

std::size_t heap_bytes(const Type& type, const void* value) {
  if (type.is_flat) return 0;
  std::size_t total = 0;
  switch (type.kind) {
    case Kind::string:
    case Kind::bytes:
      return string_bytes(text_of(type, value));
    case Kind::optional:
      return type.choice->index(value) == 0 ? 0 : heap_bytes(*type.element, type.choice->get(value));
    case Kind::variant:
      return heap_bytes(*alternative_of(type, value).type, type.choice->get(value));
    case Kind::list:
    case Kind::set:
    case Kind::map:
      if (owns_heap(*type.element) || (type.key != nullptr && owns_heap(*type.key))) {
        type.collection->for_each(value, [&](const void* key, const void* element) {
          total += heap_bytes(*type.element, element) + (key == nullptr ? 0 : heap_bytes(*type.key, key));
        });
      }
      return total + type.collection->own_bytes(value);
    case Kind::tuple:
    case Kind::record:
      for (const Field& field : type.layout().fields) total += heap_bytes(*field.type, field.in(value));
      return total;
    case Kind::json:
      for (const std::string& name : as<Json>(value).names()) total += sizeof(std::string) + string_bytes(name);
      for (const Json& element : as<Json>(value).elements()) total += sizeof(Json) + heap_bytes(type, &element);
      return total + as<Json>(value).scalar_text().size();
    case Kind::custom:
      return encoded(type, value).size();
    default:
      return 0;
  }
}

bool owns_heap(const Type& type) {
  if (type.is_flat) return false;
  if (type.kind == Kind::optional) return owns_heap(*type.element);
  if (!type.has_layout()) return true;
  return std::ranges::any_of(type.layout().fields, [](const Field& field) { return owns_heap(*field.type); });
}

std::string signature(const Type& type) {
  std::vector<const Type*> enclosing;
  std::string text;
  append_signature(type, enclosing, text);
  return text;
}

}  // namespace millrace::detail
