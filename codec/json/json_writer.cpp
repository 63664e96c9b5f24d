#include <millrace/codec/json/json_writer.hpp>

#include <cmath>

#include <fmt/compile.h>
#include <fmt/format.h>

#include <millrace/codec/json/json_value.hpp>
#include <millrace/codec/json/non_finite.hpp>
#include <millrace/codec/json/opaque.hpp>
#include <millrace/codec/reflect/values.hpp>
#include <millrace/codec/text/decimal.hpp>
#include <millrace/codec/text/rfc3339.hpp>
#include <millrace/codec/text/scalar_reader.hpp>
#include <millrace/codec/text/text.hpp>

namespace millrace::detail {
namespace {

template <class T>
void append_number(T value, std::string& out) {
  if constexpr (std::is_floating_point_v<T>) {
    if (!std::isfinite(value)) return append_quoted(name_of_non_finite(value), out);
  }
  std::array<char, 48> digits;
  out.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), value) - digits.data());
}

/// `tag` is the name of a variant's alternative, or empty. It is written first, as `"type"`, and replaces any field of
/// that name.
void append_record(const Type& type, const void* value, std::string_view tag, std::string& out, WholeReals reals) {
  const std::size_t start = out.size();
  if (!tag.empty()) append_quoted(tag, out += ",\"type\":");
  const Layout& layout = type.layout();
  for (std::size_t index = 0; index < layout.fields.size(); ++index) {
    const Field& field = layout.fields[index];
    if (!tag.empty() && field.name == "type") continue;
    append_json(*field.type, field.in(value), out += layout.json_prefixes[index], reals);
  }
  if (out.size() == start) out += ',';
  out[start] = '{';  // In place of the first comma.
  out += '}';
}

/// Appends a map's key as a JSON string whose content `read_text` can read back.
void append_map_key(const Type& type, const void* key, std::string& out) {
  if (type.kind == Kind::custom) return append_quoted(encoded(type, key), out);
  const std::size_t start = out.size();
  append_json(type, key, out);
  if (out[start] == '"' && is_written_as_text(type)) return;
  const std::string json = out.substr(start);
  out.resize(start);
  append_quoted(json, out);
}

void append_time_member(const Type& type, const void* value, std::string& out) {
  const Int128 ticks = load_integer(*type.element, value);
  if (ticks_in_millis(type)) return append_time(time_at(static_cast<std::int64_t>(ticks)), out);
  // Round up here, because reading rounds down to a tick.
  const Int128 nanos = -floor_divide(-ticks * type.tick_numerator * 1'000'000'000, type.tick_denominator);
  const Int128 milliseconds = floor_divide(nanos, 1'000'000);
  append_fine_time(time_at(static_cast<std::int64_t>(milliseconds)),
                   static_cast<std::int32_t>(nanos - milliseconds * 1'000'000), out);
}

void append_enum(const Type& type, const void* value, std::string& out) {
  const Int128 number = load_integer(*type.element, value);
  for (const Field& name : type.layout().fields) {
    if (name.value == static_cast<std::int64_t>(number)) return append_quoted(name.name, out);
  }
  append_number(number, out);
}

}  // namespace

std::string key_text(const Type& type, const void* key) {
  if (type.kind == Kind::string) return as<std::string>(key);
  std::string quoted;
  append_map_key(type, key, quoted);
  return Json::parse(quoted).as_string();
}

void append_json_number(double value, std::string& out) { append_number(value, out); }

void append_json(const Type& type, const void* value, std::string& out, WholeReals reals) {
  switch (type.kind) {
    case Kind::nothing:
      out += "null";
      return;
    case Kind::boolean:
      out += as<bool>(value) ? "true" : "false";
      return;
    case Kind::integer: {
      const Int128 number = load_integer(type, value);
      if (type.is_decimal()) return append_decimal_text(number, type.scale, out);
      const auto narrow = static_cast<std::int64_t>(number);
      return narrow == number ? append_number(narrow, out) : append_number(number, out);
    }
    case Kind::real:
      return type.size == sizeof(float) ? append_number(load<float>(value), out)
                                        : append_number(load<double>(value), out);
    case Kind::string:
      return append_quoted(as<std::string>(value), out);
    case Kind::bytes:
      append_base64(as<Bytes>(value).data, out += '"');
      return out.push_back('"');
    case Kind::time:
      append_time_member(type, value, out += '"');
      return out.push_back('"');
    case Kind::duration:
      return append_json(*type.element, value, out);
    case Kind::enumeration:
      return append_enum(type, value, out);
    case Kind::optional:
      if (const void* held = type.choice->get(value)) return append_json(*type.element, held, out, reals);
      out += "null";
      return;
    case Kind::list:
    case Kind::set:
    case Kind::map:
      out += type.kind == Kind::map ? '{' : '[';
      type.collection->for_each(value, [&](const void* key, const void* element) {
        if (key != nullptr) {
          append_map_key(*type.key, key, out);
          out += ':';
        }
        append_json(*type.element, element, out, reals);
        out += ',';
      });
      return void(close_list(type.kind == Kind::map ? '}' : ']', out));
    case Kind::tuple:
      out += '[';
      for (const Field& field : type.layout().fields) {
        append_json(*field.type, field.in(value), out, reals);
        out += ',';
      }
      return void(close_list(']', out));
    case Kind::variant: {
      const Field& alternative = alternative_of(type, value);
      const void* held = type.choice->get(value);
      if (alternative.type->kind == Kind::record)
        return append_record(*alternative.type, held, alternative.name, out, reals);
      const std::size_t start = out.size();
      append_json(*alternative.type, held, out, reals);
      if (reals == WholeReals::pointed && alternative.type->kind == Kind::real &&
          out.find_first_not_of("-0123456789", start) == std::string::npos) {
        out += ".0";
      }
      return;
    }
    case Kind::record:
      return append_record(type, value, {}, out, reals);
    case Kind::json:
      return as<Json>(value).dump(out);
    case Kind::custom:
      return append_opaque(encoded(type, value), out);
  }
}

}  // namespace millrace::detail
