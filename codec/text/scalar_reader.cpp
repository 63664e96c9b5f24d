#include <millrace/codec/text/scalar_reader.hpp>

#include <charconv>

#include <fmt/format.h>

#include <millrace/codec/faults.hpp>
#include <millrace/codec/json/json_reader.hpp>
#include <millrace/codec/json/non_finite.hpp>
#include <millrace/codec/reflect/values.hpp>
#include <millrace/codec/text/epoch_number.hpp>
#include <millrace/codec/text/rfc3339.hpp>
#include <millrace/codec/text/text.hpp>

namespace millrace::detail {
namespace {

std::string unexpected(const Type& type, std::string_view text) {
  return fmt::format("expected {}, found {}{}", expectation_of(type), excerpt(text), advise_null_word(text));
}

bool read_boolean(const Type& type, std::string_view text) {
  if (loosely_equal(text, "true") || trimmed(text) == "1") return true;
  if (loosely_equal(text, "false") || trimmed(text) == "0") return false;
  throw BadRecord(unexpected(type, text));
}

void read_name(const Type& type, std::string_view text, void* into) {
  for (const std::string_view wanted : {text, trimmed(text)}) {
    for (const Field& name : type.layout().fields) {
      if (name.name != wanted) continue;
      // An unsigned value above 63 bits is held as a negative number. It has the right bits, although it does not seem
      // to fit.
      std::ignore = store_integer(*type.element, name.value, into);
      return;
    }
  }
  throw UnknownKind(unexpected(type, text));
}

/// Reads a number of ticks, or a count with a unit, such as `5s`.
void read_duration(const Type& type, std::string_view text, const TextRules& rules, void* into) {
  text = trimmed(text);
  if (text.empty() || is_digit(text.back())) {
    return read_number(type, Decimal::read(text, rules.options().decimal_comma), into);
  }
  Duration duration{};
  run_decoder([&] { duration = parse_duration(text); });
  const Int128 scaled = Int128{duration.count()} * type.tick_denominator;
  const Int128 tick = Int128{type.tick_numerator} * 1000;
  if (type.element->kind == Kind::real) {
    store_real(*type.element, static_cast<double>(scaled) / static_cast<double>(tick), into);
  } else if (scaled % tick != 0 || !store_millis(type, duration.count(), into)) {
    throw BadRecord(fmt::format("{} does not fit the member's type, {}", excerpt(text), signature(type)));
  }
}

/// Reads a time whose tick is not the millisecond, keeping every digit that the tick can hold. Returns false if it does
/// not fit.
[[gnu::noinline]] bool read_in_other_ticks(const Type& type, std::string_view text, const TextRules& rules,
                                           std::int64_t largest_count, void* into) {
  if (const auto day = type.tick_numerator >= 86'400 ? parse_date(trimmed(text)) : std::nullopt)
    return store_millis(type, millis(*day), into);
  // A small number in a member of days or seconds is more likely a count of those than of milliseconds.
  if (type.tick_denominator == 1) {
    const std::int64_t time = millis(rules.time(text, 0, nullptr));
    // A date of the calendar, as SQL has it, must not lose a time of day or be shifted by a zone.
    if (type.is_local && time % (type.tick_numerator * 1000) != 0)
      throw_mismatch("a date such as 2026-04-10", std::string_view(excerpt(text)));
    return store_millis(type, time, into);
  }
  std::int32_t nanos = 0;
  const Int128 milliseconds = millis(rules.time(text, largest_count, &nanos));
  Int128 scaled = 0;
  return !__builtin_mul_overflow(milliseconds * 1'000'000 + nanos, Int128{type.tick_denominator}, &scaled) &&
         store_integer(*type.element, floor_divide(scaled, Int128{type.tick_numerator} * 1'000'000'000), into);
}

[[gnu::always_inline]] inline void read_any_time(const Type& type, std::string_view text, const TextRules& rules,
                                                 std::int64_t largest_count, void* into) {
  if (ticks_in_millis(type) ? store_integer(*type.element, millis(rules.time(text, largest_count, nullptr)), into)
                            : read_in_other_ticks(type, text, rules, largest_count, into)) {
    return;
  }
  throw BadRecord(fmt::format("the time {} does not fit the member's type; use millrace::Time", excerpt(text)));
}

void read_decimal_with_point(const Type& type, const Decimal& number, void* into) {
  const std::optional<Decimal::Floor> down = number.floor(type.scale);
  const bool is_exact = down && down->is_exact;
  const std::optional<Int128> digits = is_exact ? down->value : number.rounded(type.scale);
  if (!digits || !fits_precision(*digits, type.precision) || (!is_exact && !type.rounds)) {
    throw_mismatch(fmt::format("a number with at most {} digits before the point and {} after it",
                               type.precision - type.scale, type.scale),
                   number.text());
  }
  store(*digits, into);
}

Decimal number_in_string(const Type& type, std::string_view text, const TextRules& rules) {
  // `Decimal::read` explains separators. Text without a digit is simply the wrong kind of value.
  if (text.find_first_of("0123456789") == std::string_view::npos) {
    throw_mismatch(expectation_of(type), std::string_view(fmt::format("\"{}\"", text)));
  }
  return Decimal::read(text, rules.options().decimal_comma);
}

}  // namespace

void read_number(const Type& type, const Decimal& number, void* into) {
  if (type.element != nullptr) return read_number(*type.element, number, into);
  if (type.kind == Kind::real) {
    return type.size == sizeof(float) ? store(number.to_real<float>(), into) : store(number.to_real<double>(), into);
  }
  if (type.is_decimal()) return read_decimal_with_point(type, number, into);
  const auto whole = number.floor();
  if (whole && !whole->is_exact) throw_mismatch("an integer", number.text());
  if (!whole || !store_integer(type, whole->value, into)) {
    throw_mismatch(
        fmt::format("an integer that fits in {} {} bits", type.size * 8, type.is_signed ? "signed" : "unsigned"),
        number.text());
  }
}

void read_quoted_number(const Type& type, std::string_view text, const TextRules& rules, void* into) {
  if (type.kind == Kind::real) {
    if (const std::optional<double> value = non_finite_named(text)) return store_real(type, *value, into);
  }
  read_number(type, number_in_string(type, text, rules), into);
}

void read_quoted_decimal(const Type& type, int scale, std::string_view text, const TextRules& rules, void* into) {
  const Decimal number = number_in_string(type, text, rules);
  const auto digits = number.floor(scale);
  if (digits && !digits->is_exact) {
    throw_mismatch(fmt::format("a number with at most {} digits after the point", scale), number.text());
  }
  if (!digits || !store_integer(type, digits->value, into)) {
    throw_mismatch(fmt::format("a number whose digits fit in {}", signature(type)), number.text());
  }
}

void read_decimal_digits(const Type& type, int scale, const Decimal& number, void* into) {
  if (number.is_plain_integer()) return read_number(type, number, into);
  throw BadRecord(fmt::format(
      "expected the digits of a decimal with a scale of {0}, without a point, found {1}. Such a member reads \"{1}\" "
      "only from a JSON string; for a JSON number or a CSV cell, declare a double",
      scale, number.text().substr(0, 40)));
}

void read_time(const Type& type, std::string_view text, const TextRules& rules, void* into) {
  read_any_time(type, text, rules, largest_count_in_text, into);
}

void read_numeric_time(const Type& type, std::string_view token, const TextRules& rules, void* into) {
  read_any_time(type, token, rules, largest_count_in_json, into);
}

void read_text(const Type& type, std::string_view text, const TextRules& rules, void* into) {
  // Most integers are only digits, which are read faster without a `Decimal`.
  if (type.kind == Kind::integer && !type.is_decimal()) {
    std::int64_t whole = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), whole);
    if (error == std::errc() && end == text.data() + text.size() && store_integer(type, whole, into)) return;
  }
  switch (type.kind) {
    case Kind::boolean:
      return store(read_boolean(type, text), into);
    case Kind::enumeration:
      if (!type.layout().fields.empty()) return read_name(type, text, into);
      [[fallthrough]];
    case Kind::integer:
    case Kind::real:
      return read_number(type, Decimal::read(text, rules.options().decimal_comma), into);
    case Kind::string:
      as<std::string>(into).assign(text);
      return;
    case Kind::bytes:
      return read_base64(trimmed(text), as<Bytes>(into).data);
    case Kind::time:
      return read_time(type, text, rules, into);
    case Kind::duration:
      return read_duration(type, text, rules, into);
    case Kind::custom:
      return run_decoder([&] { type.custom->decode(text, into); });
    default:
      return read_json(type, text, rules, into);
  }
}

bool is_written_as_text(const Type& type) {
  return type.kind == Kind::custom || (type.kind >= Kind::boolean && type.kind <= Kind::enumeration);
}

}  // namespace millrace::detail
