#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <millrace/codec/reflect/descriptor.hpp>

namespace millrace::detail {

/// A number as it was written, from which an integer can be had without the rounding of a double. It views its text.
class Decimal {
 public:
  /// A sign, digits with `point` among them, and an exponent; all but the digits are optional.
  [[nodiscard]] static std::optional<Decimal> parse(std::string_view text, char point = '.');

  /// The same for what a person typed, blanks and all. Throws a `BadRecord` that says why it is not a number.
  [[nodiscard]] static Decimal read(std::string_view text, bool decimal_comma);

  /// No point and no exponent.
  [[nodiscard]] bool is_plain_integer() const { return plain_; }
  [[nodiscard]] std::string_view text() const { return text_; }

  struct Floor {
    Int128 value;
    bool is_exact;
  };

  /// This times ten to the `shift`, rounded down. Nothing if that is beyond 128 bits.
  [[nodiscard]] std::optional<Floor> floor(int shift = 0) const;

  /// The nearest `float` or `double`. Throws `BadRecord` if it is too large for one.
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

}  // namespace millrace::detail
