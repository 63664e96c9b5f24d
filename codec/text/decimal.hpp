#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include <millrace/codec/reflect/descriptor.hpp>

namespace millrace::detail {

/// Reading a number through a double would round large integers. This class keeps the digits as they were written, so
/// that they can be converted exactly. It is a view, so the text must outlive it.
class Decimal {
 public:
  /// Parses an optional sign, digits with an optional `point` among them, and an optional exponent. Returns nothing for
  /// any other text.
  [[nodiscard]] static std::optional<Decimal> parse(std::string_view text, char point = '.');

  /// Like `parse`, for text that a person may have typed. It ignores surrounding white space, and throws a `BadRecord`
  /// that explains why the text is not a number.
  [[nodiscard]] static Decimal read(std::string_view text, bool decimal_comma);

  /// Returns true if the number has no point and no exponent.
  [[nodiscard]] bool is_plain_integer() const { return plain_; }
  [[nodiscard]] std::string_view text() const { return text_; }

  struct Floor {
    Int128 value;
    bool is_exact;
  };

  /// Returns the number times ten to the power of `shift`, rounded down. Returns nothing if that does not fit in 128
  /// bits.
  [[nodiscard]] std::optional<Floor> floor(int shift = 0) const;

  /// Like `floor`, but rounds to the nearest integer, and halves away from zero.
  [[nodiscard]] std::optional<Int128> rounded(int shift) const;

  /// Returns the nearest `float` or `double`. Throws `BadRecord` if the number is too large for that type.
  template <class Real>
  [[nodiscard]] Real to_real() const;

 private:
  std::string_view text_;
  std::string_view whole_;
  std::string_view fraction_;
  std::int64_t exponent_ = 0;
  bool negative_ = false;
  bool plain_ = true;
};

/// The most digits that a decimal in 128 bits can have.
inline constexpr int most_decimal_digits = 38;

/// `exponent` must be from 0 to `most_decimal_digits`.
[[nodiscard]] inline Int128 power_of_ten(int exponent) {
  static constexpr auto powers = [] {
    std::array<Int128, most_decimal_digits + 1> all{1};
    for (std::size_t index = 1; index < all.size(); ++index) all[index] = all[index - 1] * 10;
    return all;
  }();
  return powers[exponent];
}

[[nodiscard]] inline bool fits_precision(Int128 digits, int precision) {
  return digits < power_of_ten(precision) && digits > -power_of_ten(precision);
}

/// Appends the number that has these digits, of which `scale` are after the point. Zeros at the end of the fraction are
/// left out.
void append_decimal_text(Int128 digits, int scale, std::string& out);

}  // namespace millrace::detail
