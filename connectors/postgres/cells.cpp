#include <millrace/connectors/postgres/cells.hpp>

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <millrace/codec/json/json_writer.hpp>
#include <millrace/codec/reflect/values.hpp>
#include <millrace/codec/text/text.hpp>

namespace millrace::detail::postgres {
namespace {

std::string sql_type_of(const Type& type, const Column& column) {
  switch (type.kind) {
    case Kind::boolean:
      return "boolean";
    case Kind::integer:
      if (column.precision != 0) return fmt::format("numeric({},{})", column.precision, column.scale);
      return type.size < (type.is_signed ? 8 : 4)    ? "integer"
             : type.size < (type.is_signed ? 16 : 8) ? "bigint"
                                                     : "numeric";
    case Kind::real:
      return type.size == sizeof(float) ? "real" : "double precision";
    case Kind::string:
      return "text";
    case Kind::bytes:
      return "bytea";
    case Kind::time:
      return !type.is_local ? "timestamptz" : type.tick_numerator > 1 ? "date" : "timestamp";
    case Kind::enumeration:
      return type.layout().fields.empty() ? sql_type_of(*type.element, column) : "text";
    case Kind::duration:
    case Kind::optional:
      return sql_type_of(*type.element, column);
    default:
      return "jsonb";
  }
}

// A timestamptz holds the times from 24 November 4714 BC to the end of the year 294276.
constexpr std::int64_t first_timestamp_ms = -210'866'803'200'000;
constexpr std::int64_t last_timestamp_ms = 9'224'318'015'999'999;

Int128 millis_of_member(const Type& type, const void* value) {
  const Int128 ticks = load_integer(*type.element, value);
  return ticks_in_millis(type) ? ticks : floor_divide(ticks * type.tick_numerator * 1000, type.tick_denominator);
}

// PostgreSQL accepts no sign before a year. It calls the year 0 "1 BC".
void append_timestamp(const Type& type, const void* value, std::string& out) {
  // `check_range` refuses these times, but an older backlog may still hold one, and must not block the table forever.
  const Int128 time = millis_of_member(type, value);
  if (time < first_timestamp_ms || time > last_timestamp_ms) {
    out += time < 0 ? R"("-infinity")" : R"("infinity")";
    return;
  }
  const std::size_t start = out.size() + 1;
  append_json(type, value, out);
  if (is_digit(out[start]) && out.compare(start, 4, "0000") != 0) return;
  std::size_t length = 0;
  const int year = std::stoi(out.substr(start), &length);
  out.replace(start, length, fmt::format("{:04}", year > 0 ? year : 1 - year));
  if (year <= 0) out.insert(out.size() - 1, " BC");
}

void check_cell_range(const Type& type, const Column& column, const void* value, const std::string& table) {
  if (type.kind == Kind::optional) {
    if (const void* held = type.choice->get(value)) check_cell_range(*type.element, column, held, table);
    return;
  }
  std::string text;
  if (type.kind == Kind::time) {
    const Int128 time = millis_of_member(type, value);
    if (time >= first_timestamp_ms && time <= last_timestamp_ms) return;
    append_json(type, value, text);
  } else if (type.kind == Kind::integer && column.precision != 0) {
    Int128 excess = load_integer(type, value);
    for (int digits = 0; digits < column.precision && excess != 0; ++digits) excess /= 10;
    if (excess == 0) return;
    text = decimal_text(load_integer(type, value), column.scale);
  } else {
    return;
  }
  throw Error(fmt::format("{} is out of range for column '{}' of table {}, which is a {}", text, column.name, table,
                          sql_type_of(type, column)));
}

void append_cell(const Type& type, const Column& column, const void* value, std::string& out) {
  if (type.kind == Kind::optional && type.choice->get(value) != nullptr)
    return append_cell(*type.element, column, type.choice->get(value), out);
  if (type.kind == Kind::integer && column.precision != 0) {
    out += decimal_text(load_integer(type, value), column.scale);
  } else if (type.kind == Kind::real && !std::isfinite(load_real(type, value))) {
    out += fmt::format("\"{}\"", load_real(type, value));
  } else if (type.kind == Kind::time) {
    append_timestamp(type, value, out);
  } else if (type.kind == Kind::bytes) {
    out += R"("\\x)" + hex(as<Bytes>(value).data) + '"';
  } else {
    append_json(type, value, out);
  }
}

}  // namespace

std::string sql_type(const Column& column) { return sql_type_of(*column.type, column); }

void check_range(std::span<const Column> columns, const void* object, const std::string& table) {
  for (const Column& column : columns) check_cell_range(*column.type, column, column.in(object), table);
}

bool keeps_text(const Type& type, const void* value) {
  switch (type.kind) {
    case Kind::string:
      return as<std::string>(value).find('\0') == std::string::npos && is_utf8(as<std::string>(value));
    case Kind::optional:
      return type.choice->get(value) == nullptr || keeps_text(*type.element, type.choice->get(value));
    case Kind::variant:
      return keeps_text(*alternative_of(type, value).type, type.choice->get(value));
    case Kind::tuple:
    case Kind::record:
      return std::ranges::all_of(type.layout().fields,
                                 [&](const Field& field) { return keeps_text(*field.type, field.in(value)); });
    default:
      bool keeps = true;
      if (type.collection == nullptr) return keeps;
      type.collection->for_each(value, [&](const void* key, const void* element) {
        keeps = keeps && keeps_text(*type.element, element) && (key == nullptr || keeps_text(*type.key, key));
      });
      return keeps;
  }
}

void append_cells(std::span<const Column> columns, const void* object, std::string& out) {
  const std::size_t start = out.size();
  for (const Column& column : columns) {
    append_quoted(column.name, out);
    append_cell(*column.type, column, column.in(object), out += ':');
    out += ',';
  }
  // PostgreSQL's text cannot hold U+0000.
  for (std::size_t at = out.find('\\', start); at != std::string::npos; at = out.find('\\', at + 2)) {
    if (out.compare(at, 6, R"(\u0000)") == 0) out.replace(at + 2, 4, "fffd");
  }
}

}  // namespace millrace::detail::postgres
