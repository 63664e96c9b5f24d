#include <millrace/codec/text/decimal.hpp>

#include <algorithm>
#include <charconv>

#include <fmt/compile.h>
#include <fmt/format.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail {
namespace {

bool take(std::string_view& text, char c) {
  if (!text.starts_with(c)) return false;
  text.remove_prefix(1);
  return true;
}

/// Consumes an optional sign, and returns true if it is a minus.
bool take_sign(std::string_view& text) { return !take(text, '+') && take(text, '-'); }

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

std::string why_not_a_number(std::string_view text, bool decimal_comma) {
  const std::string shown = excerpt(text);
  std::string_view magnitude = text;
  take_sign(magnitude);
  for (const std::string_view word : {"nan", "inf", "infinity"}) {
    if (loosely_equal(magnitude, word)) return fmt::format("{} is not a finite number; leave it empty instead", shown);
  }
  if (Decimal::parse(text, decimal_comma ? '.' : ',')) {
    return decimal_comma ? fmt::format(
                               "{} has a point, but --decimal-comma is set; if that is a decimal point, drop the flag, "
                               "and if it is a thousands separator, save the numbers without one",
                               shown)
                         : fmt::format(
                               "{} has a comma; if that is a decimal comma, pass --decimal-comma, and if it is a "
                               "thousands separator, save the numbers without one",
                               shown);
  }
  // This includes the UTF-8 bytes of the no-break spaces that separate thousands in French and SI style.
  constexpr std::string_view grouped = "0123456789.,' _\xc2\xa0\xe2\x80\xaf";
  if (magnitude.size() > 4 && is_digit(magnitude.front()) && is_digit(magnitude.back()) &&
      magnitude.find_first_not_of(grouped) == std::string_view::npos) {
    return fmt::format("{} seems to have thousands separators; save the numbers without them", shown);
  }
  return fmt::format("expected a number, found {}", shown);
}

}  // namespace

std::optional<Decimal> Decimal::parse(std::string_view text, char point) {
  Decimal number;
  number.text_ = text;
  number.negative_ = take_sign(text);
  number.whole_ = take_digits(text);
  number.plain_ = text.empty();
  if (take(text, point)) number.fraction_ = take_digits(text);
  if (number.whole_.empty() && number.fraction_.empty()) return std::nullopt;
  if (take(text, 'e') || take(text, 'E')) {
    const bool downward = take_sign(text);
    const std::string_view digits = take_digits(text);
    if (digits.empty()) return std::nullopt;
    constexpr std::int64_t beyond_any_text = std::int64_t{1} << 40;
    for (const char digit : digits) number.exponent_ = std::min(number.exponent_ * 10 + (digit - '0'), beyond_any_text);
    if (downward) number.exponent_ = -number.exponent_;
  }
  return text.empty() ? std::optional(number) : std::nullopt;
}

Decimal Decimal::read(std::string_view text, bool decimal_comma) {
  text = trimmed(text);
  if (const std::optional<Decimal> number = parse(text, decimal_comma ? ',' : '.')) return *number;
  throw BadRecord(why_not_a_number(text, decimal_comma) + advise_null_word(text));
}

std::optional<Decimal::Floor> Decimal::floor(int shift) const {
  Floor result{.value = 0, .is_exact = true};
  // The digits are accumulated with their sign, because the lowest integer has no positive counterpart.
  const auto push = [&](int digit) {
    return !__builtin_mul_overflow(result.value, 10, &result.value) &&
           !__builtin_add_overflow(result.value, negative_ ? -digit : digit, &result.value);
  };
  std::int64_t before_point = std::ssize(whole_) + exponent_ + shift;
  for (const std::string_view digits : {whole_, fraction_}) {
    for (const char digit : digits) {
      if (before_point-- <= 0) {
        result.is_exact &= digit == '0';
      } else if (!push(digit - '0')) {
        return std::nullopt;
      }
    }
  }
  for (; before_point > 0 && result.value != 0; --before_point) {
    if (!push(0)) return std::nullopt;
  }
  if (negative_ && !result.is_exact && __builtin_sub_overflow(result.value, 1, &result.value)) return std::nullopt;
  return result;
}

std::optional<Int128> Decimal::rounded(int shift) const {
  Decimal size = *this;
  size.negative_ = false;
  std::optional<Floor> down = size.floor(shift);
  if (!down) return std::nullopt;
  if (const std::int64_t next = std::ssize(whole_) + exponent_ + shift; !down->is_exact && next >= 0) {
    const char dropped = next < std::ssize(whole_) ? whole_[next] : fraction_[next - std::ssize(whole_)];
    if (dropped >= '5' && __builtin_add_overflow(down->value, 1, &down->value)) return std::nullopt;
  }
  return negative_ ? -down->value : down->value;
}

void append_decimal_text(Int128 digits, int scale, std::string& out) {
  std::array<char, 48> buffer;
  const auto narrow = static_cast<std::int64_t>(digits);
  const char* end = narrow == digits ? fmt::format_to(buffer.data(), FMT_COMPILE("{}"), narrow)
                                     : fmt::format_to(buffer.data(), FMT_COMPILE("{}"), digits);
  std::string_view text(buffer.data() + (digits < 0 ? 1 : 0), end);
  for (; scale > 0 && text.size() > 1 && text.back() == '0'; --scale) text.remove_suffix(1);
  if (digits < 0) out += '-';
  if (scale == 0 || digits == 0) return void(out += text);
  const std::ptrdiff_t whole = std::ssize(text) - scale;
  if (whole <= 0) return void(out.append("0.").append(-whole, '0').append(text));
  out.append(text.substr(0, whole)).append(1, '.').append(text.substr(whole));
}

template <class Real>
Real Decimal::to_real() const {
  std::string_view digits = text_;
  take(digits, '+');
  std::string with_point;
  if (const std::size_t comma = digits.find(','); comma != std::string_view::npos) {
    with_point = digits;
    with_point[comma] = '.';
    digits = with_point;
  }
  Real value = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ec == std::errc()) return value;
  const bool too_small = floor().has_value();
  if (too_small) return negative_ ? -Real{0} : Real{0};
  throw BadRecord(fmt::format("{} is too large for a {}-bit floating-point number", excerpt(text_), sizeof(Real) * 8));
}

template float Decimal::to_real<float>() const;
template double Decimal::to_real<double>() const;

}  // namespace millrace::detail
