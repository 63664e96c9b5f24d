#include <millrace/connectors/parquet/type_inference.hpp>

#include <algorithm>
#include <string>

#include <millrace/codec/json/non_finite.hpp>
#include <millrace/codec/text/decimal.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail::columnar {
namespace {

using ColumnKind = ColumnType::Kind;

// An object with more names than this is most likely a map, whose names are data.
constexpr std::size_t most_fields = 1000;
// Integers of up to this many bits are exact in a double. It is also the size of a column whose integers are all so
// small.
constexpr int exact_bits = 53;

bool is_number(const ColumnType& type) {
  return type.kind == ColumnKind::integer || type.kind == ColumnKind::decimal || type.kind == ColumnKind::real;
}

// Orders the types of numbers: small integers, large integers, decimals, and then doubles.
int breadth(const ColumnType& number) {
  return number.kind == ColumnKind::integer ? number.size : number.kind == ColumnKind::decimal ? 128 : 256;
}

std::string significant_digits(std::string_view number) {
  std::string digits(number.substr(0, number.find_first_of("eE")));
  std::erase_if(digits, [](char c) { return c == '.' || c == '-'; });
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits.erase(0, digits.find_first_not_of('0'));
}

bool survives_as_double(const Json& number) try {
  return significant_digits(Json(number.as_double()).scalar_text()) == significant_digits(number.scalar_text());
} catch (const BadRecord&) {
  return false;
}

ColumnType type_of_number(const Json& value) {
  const Decimal number = *Decimal::parse(value.scalar_text());
  if (!number.is_plain_integer())
    return survives_as_double(value) ? ColumnType{ColumnKind::real, 64} : ColumnType{ColumnKind::json};
  const std::optional<Decimal::Floor> whole = number.floor();
  if (!whole || !fits_precision(whole->value, most_decimal_digits)) return {ColumnKind::json};
  if (whole->value != static_cast<std::int64_t>(whole->value)) return {ColumnKind::decimal, most_decimal_digits};
  return {ColumnKind::integer, std::max(whole->value, -whole->value) >> exact_bits == 0 ? exact_bits : 64};
}

// A number is never rounded to fit: if no numeric type holds all the values, they are written as JSON.
void widen_by_number(ColumnType& type, const Json& value) {
  const bool is_inferred = type.kind == ColumnKind::unknown || type.is_inferred;
  if (!is_inferred) {
    if (!is_number(type)) type = {ColumnKind::json};
    return;
  }
  ColumnType wider = type_of_number(value);
  if (type.kind != ColumnKind::unknown && is_number(wider)) {
    ColumnType narrower = type;
    if (breadth(narrower) > breadth(wider)) std::swap(narrower, wider);
    if (wider.kind == ColumnKind::real && narrower.kind != ColumnKind::real && narrower.size != exact_bits)
      wider = {ColumnKind::json};
  }
  type = wider;
  type.is_inferred = true;
}

void widen_by_object(ColumnType& type, const Json& value) {
  if (type.kind == ColumnKind::unknown) type = {ColumnKind::record};
  for (std::size_t member = 0; member < value.size() && type.kind == ColumnKind::record; ++member) {
    const std::string& name = value.names()[member];
    const bool is_in_place = member < type.names.size() && type.names[member] == name;
    const std::size_t place = is_in_place ? member : std::ranges::find(type.names, name) - type.names.begin();
    if (place == type.names.size()) {
      type.names.push_back(name);
      type.parts.emplace_back();
    }
    widen(type.parts[place], value[member]);
    if (type.names.size() > most_fields) type = {ColumnKind::json};
  }
  if (type.kind == ColumnKind::map) {
    for (const Json& element : value.elements()) widen(type.parts.front(), element);
  } else if (type.kind != ColumnKind::record) {
    type = {ColumnKind::json};
  }
}

}  // namespace

void widen(ColumnType& type, const Json& value) {
  if (value.is_null() || type.kind == ColumnKind::json) return;
  if (value.is_number()) return widen_by_number(type, value);
  if (value.is_object()) return widen_by_object(type, value);
  const ColumnKind seen = value.is_bool()     ? ColumnKind::boolean
                          : value.is_string() ? ColumnKind::string
                                              : ColumnKind::list;
  if (type.kind == ColumnKind::unknown)
    type = {.kind = seen, .parts = std::vector<ColumnType>(value.is_array() ? 1 : 0)};
  const bool is_spelt_as_string = type.kind == ColumnKind::bytes || type.kind == ColumnKind::date ||
                                  type.kind == ColumnKind::timestamp ||
                                  (type.kind == ColumnKind::real && non_finite_named(value.scalar_text()));
  if (type.kind != seen && !(value.is_string() && is_spelt_as_string)) return void(type = {ColumnKind::json});
  for (const Json& element : value.elements()) widen(type.parts.front(), element);
}

void finish(ColumnType& type) {
  if (type.kind == ColumnKind::unknown) type = {ColumnKind::string};
  if (type.kind == ColumnKind::record && type.parts.empty()) type = {ColumnKind::json};
  if (type.kind == ColumnKind::integer && type.size == exact_bits) type.size = 64;
  for (ColumnType& part : type.parts) finish(part);
}

}  // namespace millrace::detail::columnar
