#include <millrace/sql/types/value_text.hpp>

#include <array>
#include <charconv>
#include <cmath>

#include <fmt/compile.h>
#include <fmt/format.h>

#include <millrace/codec/json/json_writer.hpp>
#include <millrace/codec/json/non_finite.hpp>
#include <millrace/codec/text/columns.hpp>
#include <millrace/codec/text/decimal.hpp>
#include <millrace/codec/text/text.hpp>

namespace millrace::detail::sql {
namespace {

void append_integer(std::int64_t number, std::string& out) {
  std::array<char, 24> digits;
  out.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), number));
}

// Java, and so Flink, writes 1.0, 0.001 and 1.0E7.
template <class Real>
void append_java_real(Real number, std::string& out) {
  if (!std::isfinite(number)) return void(out += name_of_non_finite(number));
  const bool is_plain = number == 0 || (std::abs(number) >= Real(1e-3) && std::abs(number) < Real(1e7));
  std::array<char, 48> buffer;
  const auto format = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
  const std::string_view text(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), number, format).ptr);
  const std::size_t exponent = text.find('e');
  out.append(text.substr(0, exponent)).append(text.find('.') == std::string_view::npos ? ".0" : "");
  if (!is_plain) append_integer(std::stoi(std::string(text.substr(exponent + 1))), out += 'E');
}

void append_interval(const DataType& type, std::int64_t length, std::string& out) {
  out += length < 0 ? '-' : '+';
  length = std::abs(length);
  if (type.id == TypeId::month_interval) return void(out += fmt::format("{}-{:02}", length / 12, length % 12));
  const std::chrono::hh_mm_ss time(std::chrono::milliseconds(length % micros_per_day / 1000));
  out += fmt::format("{} {:02}:{:02}:{:02}.{:03}", length / micros_per_day, time.hours().count(),
                     time.minutes().count(), time.seconds().count(), time.subseconds().count());
}

void append_items(const DataType& type, const Value& value, Zone zone, std::string& out) {
  const std::string_view brackets = type.id == TypeId::array ? "[]" : type.id == TypeId::map ? "{}" : "()";
  out += brackets.front();
  for (std::size_t index = 0; const Value& item : value.items()) {
    if (index > 0) out += type.id == TypeId::map && index % 2 == 1 ? "=" : ", ";
    append_display(type.parts[index++ % type.parts.size()], item, zone, out);
  }
  out += brackets.back();
}

void append_json_items(const DataType& type, const Value& value, char separator, std::string& out) {
  out += type.id == TypeId::array ? '[' : '{';
  const std::span<const Value> items = value.items();
  for (std::size_t index = 0; index < items.size(); ++index) {
    if (type.id == TypeId::map) {
      std::string key;
      append_display(type.parts.front(), items[index++], nullptr, key);
      append_quoted(key, out);
    }
    if (type.id == TypeId::row) append_quoted(type.names[index], out);
    if (type.id != TypeId::array) out += ':';
    append_json_value(type.parts[index % type.parts.size()], items[index], separator, out);
    out += ',';
  }
  close_list(type.id == TypeId::array ? ']' : '}', out);
}

}  // namespace

void append_display(const DataType& type, const Value& value, Zone zone, std::string& out) {
  if (value.is_null) return void(out += "NULL");
  if (type.is_integer()) return append_integer(value.integer, out);
  if (type.is_text()) return void(out += value.text);
  if (type.is_interval()) return append_interval(type, value.integer, out);
  switch (type.id) {
    case TypeId::boolean:
      return void(out += value.boolean ? "TRUE" : "FALSE");
    case TypeId::decimal:
      return void(out += decimal_text(value.decimal, type.scale));
    case TypeId::float32:
      return append_java_real(static_cast<float>(value.real), out);
    case TypeId::float64:
      return append_java_real(value.real, out);
    case TypeId::date:
      return append_date(value.integer, out);
    case TypeId::timestamp:
      return append_timestamp(value.integer, type.precision, ' ', out);
    case TypeId::timestamp_ltz:
      return append_timestamp(to_local(value.integer, zone), type.precision, ' ', out);
    default:
      return append_items(type, value, zone, out);
  }
}

void append_json_value(const DataType& type, const Value& value, char separator, std::string& out) {
  if (value.is_null) return void(out += "null");
  if (type.is_integer()) return append_integer(value.integer, out);
  if (type.is_nested()) return append_json_items(type, value, separator, out);
  switch (type.id) {
    case TypeId::string:
      return append_quoted(value.text, out);
    case TypeId::boolean:
      return void(out += value.boolean ? "true" : "false");
    case TypeId::decimal:
      return append_decimal_text(value.decimal, type.scale, out);
    case TypeId::float64:
      return append_json_number(value.real, out);
    case TypeId::float32:
      return std::isfinite(value.real) ? void(out += fmt::to_string(static_cast<float>(value.real)))
                                       : append_json_number(value.real, out);
    case TypeId::bytes:
      append_base64(value.text, out += '"');
      break;
    case TypeId::timestamp:
    case TypeId::timestamp_ltz:
      append_timestamp(value.integer, most_timestamp_digits, separator, out += '"');
      out.resize(out.find_last_not_of('0') + 1);
      if (out.back() == '.') out.pop_back();
      if (type.id == TypeId::timestamp_ltz) out += 'Z';
      break;
    default:
      append_display(type, value, nullptr, out += '"');
  }
  out += '"';
}

}  // namespace millrace::detail::sql
