// Literals and types.
#include <algorithm>
#include <map>

#include <fmt/format.h>

#include <millrace/codec/text/decimal.hpp>
#include <millrace/codec/text/text.hpp>
#include <millrace/sql/syntax/parser.hpp>
#include <millrace/sql/types/calendar.hpp>

namespace millrace::detail::sql {
namespace {

Term parse_number_literal(Tokens& tokens) {
  const Position at = tokens.position();
  const std::string sign = tokens.accept("-") ? "-" : "";
  const std::string text = sign + tokens.take().text;
  const Decimal number = *Decimal::parse(text);
  Value value = Value::of_integer(0);
  if (text.find_first_of("eE") != std::string::npos) {
    try {
      value.real = number.to_real<double>();
    } catch (const BadRecord& bad) {
      at.fail(bad.what());
    }
    return literal_term(at, TypeId::float64, value);
  }
  const std::size_t point = text.find('.');
  const int scale = point == std::string::npos ? 0 : static_cast<int>(text.size() - point - 1);
  const std::optional<Decimal::Floor> digits = number.floor(scale);
  if (!digits || scale > most_decimal_digits || !fits_precision(digits->value, most_decimal_digits))
    at.fail(fmt::format("a number may have {} digits; for a DOUBLE, end it with E0", most_decimal_digits));
  value.decimal = digits->value;
  if (scale == 0 && value.decimal == value.integer)
    return literal_term(at, value.integer == static_cast<std::int32_t>(value.integer) ? TypeId::int32 : TypeId::int64,
                        value);
  // As in Flink, leading zeros count.
  const int precision = std::min(static_cast<int>(std::ranges::count_if(text, is_digit)), most_decimal_digits);
  return literal_term(at, {TypeId::decimal, precision, scale}, value);
}

Term parse_time_literal(Tokens& tokens) {
  const Token& keyword = tokens.take();
  const Token& text = tokens.take();
  const std::optional<std::int64_t> time = parse_timestamp(text.text);
  if (keyword.keyword == "DATE") {
    if (!time || text.text.find(':') != std::string::npos) text.at.fail("a date is written as '2026-04-10'");
    return literal_term(keyword.at, TypeId::date, Value::of_integer(floor_div(*time, micros_per_day)));
  }
  if (!time) text.at.fail("a timestamp is written as '2026-04-10 14:23:00'");
  const std::size_t point = text.text.find('.');
  const int precision = point == std::string::npos ? 0 : static_cast<int>(trimmed(text.text.substr(point + 1)).size());
  if (precision > most_timestamp_digits) text.at.refuse("a timestamp with more than six digits after the point");
  return literal_term(keyword.at, {TypeId::timestamp, precision}, Value::of_integer(*time));
}

// The units of an interval, from the longest. Each is in months or in milliseconds.
struct IntervalUnit {
  std::string_view name;
  std::int64_t length;
  /// What comes before it in text such as '1 02:30'.
  char separator = 0;
};
constexpr std::array<IntervalUnit, 8> interval_units{{{"QUARTER", 3},
                                                      {"YEAR", 12},
                                                      {"MONTH", 1, '-'},
                                                      {"WEEK", 604'800'000},
                                                      {"DAY", 86'400'000},
                                                      {"HOUR", 3'600'000, ' '},
                                                      {"MINUTE", 60'000, ':'},
                                                      {"SECOND", 1000, ':'}}};

// Returns the position of the token's unit, or the number of units if it is none.
std::size_t interval_unit_of(const Token& token) {
  std::string_view name = token.keyword;
  if (name.ends_with('S')) name.remove_suffix(1);
  return std::ranges::find(interval_units, name, &IntervalUnit::name) - interval_units.begin();
}

// In FLOOR(time - INTERVAL '1' YEAR TO HOUR), the TO does not belong to the interval.
bool may_end_interval(std::size_t first, std::size_t last) {
  return first < last && last < interval_units.size() &&
         std::ranges::count(std::span(interval_units).subspan(first + 1, last - first), 0, &IntervalUnit::separator) ==
             0;
}

std::size_t parse_interval_unit(Tokens& tokens) {
  const std::size_t unit = interval_unit_of(tokens.peek());
  if (unit == interval_units.size()) tokens.unexpected("a unit from SECOND to YEAR");
  tokens.take();
  if (tokens.accept("(")) {
    do {
      tokens.count();
    } while (tokens.accept(","));
    tokens.expect(")");
  }
  return unit;
}

Term parse_interval(Tokens& tokens) {
  const Position at = tokens.take().at;
  bool is_negative = tokens.accept("-");
  const Name given = tokens.string("the interval's length in quotes, as in INTERVAL '5' MINUTE");
  const std::size_t first = parse_interval_unit(tokens);
  const bool has_last = may_end_interval(first, interval_unit_of(tokens.peek(1))) && tokens.accept("TO");
  const std::size_t last = has_last ? parse_interval_unit(tokens) : first;
  std::string_view text = trimmed(given.text);
  is_negative ^= text.starts_with('-');
  text.remove_prefix(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
  Int128 total = 0;
  bool is_valid = true;
  for (std::size_t unit = first; is_valid && unit <= last; ++unit) {
    const std::string_view part =
        text.substr(0, unit < last ? text.find(interval_units[unit + 1].separator) : text.size());
    text.remove_prefix(std::min(part.size() + 1, text.size()));
    const int shift = interval_units[unit].name == "SECOND" ? 3 : 0;
    const std::optional<Decimal> number = Decimal::parse(part);
    const std::optional<Decimal::Floor> count = number ? number->floor(shift) : std::nullopt;
    is_valid = count && count->is_exact && count->value >= 0 && fits_precision(count->value, 15);
    if (is_valid) total += count->value * (shift != 0 ? 1 : interval_units[unit].length);
  }
  if (!is_valid || !fits_precision(total, 15))
    given.at.fail("this is not a length in the interval's units; only seconds may have a fraction, of three digits");
  const bool is_months = interval_units[first].length <= 12;
  const auto length = static_cast<std::int64_t>(total) * (is_months ? 1 : 1000) * (is_negative ? -1 : 1);
  return literal_term(at, is_months ? TypeId::month_interval : TypeId::day_interval, Value::of_integer(length));
}

std::optional<int> parse_length(Tokens& tokens) {
  if (!tokens.accept("(")) return std::nullopt;
  // The longest VARCHAR is how Flink spells STRING.
  const std::optional<int> length =
      tokens.peek().text == "2147483647" ? (tokens.take(), std::nullopt) : std::optional(tokens.count());
  tokens.expect(")");
  return length;
}

DataType parse_decimal_type(Tokens& tokens, Position at) {
  DataType type(TypeId::decimal, 10);
  if (!tokens.accept("(")) return type;
  type.precision = tokens.count();
  if (tokens.accept(",")) type.scale = tokens.count();
  tokens.expect(")");
  if (type.precision < 1 || type.precision > most_decimal_digits || type.scale > type.precision)
    at.fail(fmt::format("a DECIMAL needs a precision from 1 to {}, and a scale from 0 to that", most_decimal_digits));
  return type;
}

DataType parse_timestamp_type(Tokens& tokens, const Token& name) {
  const int precision = parse_length(tokens).value_or(most_timestamp_digits);
  if (precision > most_timestamp_digits) name.at.refuse("a TIMESTAMP with more than six digits");
  tokens.refuse_any({"WITH TIME ZONE"}, "use TIMESTAMP_LTZ");
  const bool is_instant = name.keyword == "TIMESTAMP_LTZ" || tokens.accept("WITH LOCAL TIME ZONE");
  tokens.accept("WITHOUT TIME ZONE");
  return {is_instant ? TypeId::timestamp_ltz : TypeId::timestamp, precision};
}

DataType parse_nested_type(Tokens& tokens, const Token& name) {
  const bool is_row = name.keyword == "ROW";
  const bool has_parentheses = is_row && tokens.accept("(");
  if (!has_parentheses) tokens.expect("<");
  std::vector<std::string> names;
  std::vector<DataType> parts;
  do {
    if (is_row) names.push_back(tokens.name("a field's name").text);
    parts.push_back(parse_type(tokens).type);
    if (is_row && tokens.peek().kind == Token::Kind::string) tokens.take();
  } while ((is_row || (name.keyword == "MAP" && parts.size() == 1)) && tokens.accept(","));
  if (name.keyword == "MAP" && parts.size() == 1) tokens.unexpected("','");
  tokens.expect(has_parentheses ? ")" : ">");
  return name.at.blame([&] {
    return is_row ? row_of(names, parts) : parts.size() == 2 ? map_of(parts[0], parts[1]) : array_of(parts[0]);
  });
}

}  // namespace

Term literal_term(Position at, DataType type, Value value) {
  return {.at = at, .type = std::move(type), .value = std::move(value)};
}

std::optional<Term> parse_literal(Tokens& tokens) {
  const Token& token = tokens.peek();
  if (tokens.peek(tokens.is_at("-") ? 1 : 0).kind == Token::Kind::number) return parse_number_literal(tokens);
  if (token.kind == Token::Kind::string || token.kind == Token::Kind::bytes) {
    const TypeId type = token.kind == Token::Kind::string ? TypeId::string : TypeId::bytes;
    return literal_term(token.at, type, Value::of_text(tokens.take().text));
  }
  if (tokens.accept("NULL")) return literal_term(token.at, TypeId::null, {});
  if (tokens.accept("TRUE") || tokens.accept("FALSE"))
    return literal_term(token.at, TypeId::boolean, Value::of_boolean(token.keyword == "TRUE"));
  const Token& next = tokens.peek(1);
  if (tokens.is_at("INTERVAL") &&
      (next.kind == Token::Kind::string || next.kind == Token::Kind::number || next.keyword == "-"))
    return parse_interval(tokens);
  if (next.kind != Token::Kind::string) return std::nullopt;
  tokens.refuse_any({"TIME"});
  return tokens.is_at("DATE") || tokens.is_at("TIMESTAMP") ? std::optional(parse_time_literal(tokens)) : std::nullopt;
}

ParsedType parse_type(Tokens& tokens) {
  static const std::map<std::string, TypeId> ids{{"BOOLEAN", TypeId::boolean},
                                                 {"TINYINT", TypeId::int8},
                                                 {"SMALLINT", TypeId::int16},
                                                 {"INT", TypeId::int32},
                                                 {"INTEGER", TypeId::int32},
                                                 {"BIGINT", TypeId::int64},
                                                 {"DECIMAL", TypeId::decimal},
                                                 {"DEC", TypeId::decimal},
                                                 {"NUMERIC", TypeId::decimal},
                                                 {"FLOAT", TypeId::float32},
                                                 {"DOUBLE", TypeId::float64},
                                                 {"STRING", TypeId::string},
                                                 {"VARCHAR", TypeId::string},
                                                 {"CHAR", TypeId::string},
                                                 {"BYTES", TypeId::bytes},
                                                 {"VARBINARY", TypeId::bytes},
                                                 {"DATE", TypeId::date},
                                                 {"TIMESTAMP", TypeId::timestamp},
                                                 {"TIMESTAMP_LTZ", TypeId::timestamp_ltz},
                                                 {"ARRAY", TypeId::array},
                                                 {"MAP", TypeId::map},
                                                 {"ROW", TypeId::row}};
  const Tokens::Nesting nesting(tokens);
  tokens.refuse_any({"TIME", "MULTISET", "RAW", "VARIANT", "INTERVAL", "BINARY", "STRUCTURED"});
  if (tokens.peek().kind != Token::Kind::word) tokens.unexpected("a type");
  const Token& name = tokens.take();
  const auto id = ids.find(name.keyword);
  if (id == ids.end()) {
    std::vector<std::string> known;
    known.reserve(ids.size());
    for (const auto& [each, unused] : ids) known.push_back(each);
    name.at.fail(fmt::format("there is no type {}{}", name.text, suggest(name.text, known)));
  }
  ParsedType parsed{.type = id->second, .is_padded = name.keyword == "CHAR"};
  if (parsed.type.id == TypeId::decimal) parsed.type = parse_decimal_type(tokens, name.at);
  if (parsed.type.is_timestamp()) parsed.type = parse_timestamp_type(tokens, name);
  if (parsed.type.is_nested()) parsed.type = parse_nested_type(tokens, name);
  if (parsed.type.is_text()) parsed.length = parse_length(tokens);
  if (parsed.is_padded && !parsed.length) parsed.length = 1;
  if (parsed.type.id == TypeId::float64) tokens.accept("PRECISION");
  while (tokens.accept("ARRAY")) parsed = {name.at.blame([&] { return array_of(parsed.type); })};
  parsed.is_required = !tokens.accept("NULL") && tokens.accept("NOT NULL");
  return parsed;
}

}  // namespace millrace::detail::sql
