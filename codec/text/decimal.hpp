#pragma once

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

}  // namespace millrace::detail
