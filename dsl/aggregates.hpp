#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <millrace/codec/json/number.hpp>
#include <millrace/codec/reflect/type.hpp>
#include <millrace/core/error.hpp>

/// The accumulators behind `sum`, `min`, `max` and `mean`. You can also use them as members of an accumulator of your
/// own. Their results do not depend on the order or grouping of the values.
namespace millrace {
namespace detail {

/// Returns `sum` as 64 bits. Throws `Error` if it does not fit.
[[nodiscard]] std::int64_t checked_sum(Int128 sum);

/// Rounding makes an ordinary floating-point sum depend on the order of its values. This sum is exact, and is rounded
/// only when it is read.
struct ExactSum {
  void add(double value);
  void merge(const ExactSum& other);
  /// Rounds the sum, together with `integers`, to the nearest double.
  [[nodiscard]] double rounded(Int128 integers = 0) const;

  /// The sum of the values that have at most six decimals, such as prices, in millionths. So 0.1 and 0.2 make 0.3.
  Int128 millionths = 0;
  /// The sum of all other finite values, as a list of doubles of increasing magnitude whose bits do not overlap.
  std::vector<double> parts;
  /// The sum of infinities and NaNs.
  double non_finite = 0;
};

/// A total order, in which an integer comes before an equal double.
[[nodiscard]] bool number_less(const Number& left, const Number& right);

template <class T>
[[nodiscard]] bool is_less(const T& left, const T& right) {
  if constexpr (std::same_as<T, Number>) {
    return number_less(left, right);
  } else if constexpr (std::floating_point<T>) {
    return left < right || (left == right && std::signbit(left) && !std::signbit(right));
  } else {
    return left < right;
  }
}

/// NaN has no order, so `Min` and `Max` use this to return NaN only if there is no other value.
template <class T>
[[nodiscard]] bool is_nan(const T& value) {
  if constexpr (std::floating_point<T>) return std::isnan(value);
  return false;
}

/// Whether a score is NaN or an empty optional. Every ranking puts such scores last.
template <class T>
[[nodiscard]] bool is_missing(const T& score) {
  if constexpr (instance_of<T, std::optional>) {
    return !score || is_missing(*score);
  } else if constexpr (std::same_as<T, Number>) {
    return std::holds_alternative<double>(score) && std::isnan(std::get<double>(score));
  } else {
    return is_nan(score);
  }
}

/// Returns the value of a score that is not missing.
template <class T>
[[nodiscard]] const auto& unwrapped(const T& score) {
  if constexpr (instance_of<T, std::optional>) {
    return unwrapped(*score);
  } else {
    return score;
  }
}

template <class T>
concept Summable = std::integral<T> || std::floating_point<T> || std::same_as<T, Number>;

}  // namespace detail

/// An accumulator for a sum that does not depend on the order of its values.
///
/// Integers are added in 128 bits, and `result` throws `Error` if the total does not fit in 64. Floating-point values
/// are added exactly and rounded once. A sum of `Number`s is an integer if all of them were integers.
template <detail::Summable T>
struct Sum {
  void add(T value) { total.add(value); }
  /// Removes a finite value that was added before, without any rounding error.
  void subtract(T value) { total.add(-value); }
  void merge(const Sum& other) { total.merge(other.total); }
  [[nodiscard]] double result() const { return total.rounded(); }
  [[nodiscard]] double as_double() const { return result(); }

  BOOST_HANA_DEFINE_STRUCT(Sum, (detail::ExactSum, total));
};

template <detail::Summable T>
  requires std::integral<T>
struct Sum<T> {
  Sum() : total(0) {}
  void add(T value) { total += value; }
  void subtract(T value) { total -= value; }
  void merge(const Sum& other) { total += other.total; }
  [[nodiscard]] std::int64_t result() const { return detail::checked_sum(total); }
  [[nodiscard]] double as_double() const { return static_cast<double>(total); }

  BOOST_HANA_DEFINE_STRUCT(Sum, (detail::Int128, total));
};

template <>
struct Sum<Number> {
  void add(const Number& value);
  void merge(const Sum& other);
  [[nodiscard]] Number result() const;
  [[nodiscard]] double as_double() const { return total.second.rounded(total.first); }

  /// The sum of the integers, and the sum of the doubles. Each specialization of `Sum` gives `total` a different stored
  /// kind, so that the state of one cannot be read as another.
  std::pair<detail::Int128, detail::ExactSum> total;
  bool has_reals = false;
};

/// An accumulator for the arithmetic mean. `result` is NaN until the first value has been added.
template <detail::Summable T>
struct Mean {
  Mean() : count(0) {}
  void add(const T& value) {
    sum.add(value);
    ++count;
  }
  void merge(const Mean& other) {
    sum.merge(other.sum);
    count += other.count;
  }
  [[nodiscard]] double result() const { return sum.as_double() / static_cast<double>(count); }

  BOOST_HANA_DEFINE_STRUCT(Mean, (Sum<T>, sum), (std::int64_t, count));
};

namespace detail {

/// The floating-point sum of a group of table rows. Infinities and NaNs are counted separately, because subtraction
/// cannot remove them from a sum.
struct RowSum {
  void add(double value);
  void subtract(double value);
  void merge(const RowSum& other);
  [[nodiscard]] double result() const;

  ExactSum total;
  std::int64_t infinities = 0;
  std::int64_t negative_infinities = 0;
  std::int64_t nans = 0;
};

/// The exact sums of some values and of their squares. A variance that is computed from them has no error from
/// cancellation, however large the mean is.
struct Moments {
  void add(double value);
  void add(Int128 value);
  void merge(const Moments& other);
  /// Returns the sum of the squared distances from the mean, divided by `divisor`. It is NaN if any value is NaN or
  /// beyond 1e140 either way, where the sums could overflow.
  [[nodiscard]] double variance(std::int64_t divisor) const;

  std::int64_t count = 0;
  /// These have the form of `ExactSum::parts`.
  std::vector<double> sum;
  std::vector<double> squares;
  bool is_out_of_range = false;
};

/// The comparison for a set in which all NaNs count as one value, which sorts last.
struct NanLast {
  template <class T>
  bool operator()(const T& left, const T& right) const {
    return !detail::is_nan(left) && (detail::is_nan(right) || left < right);
  }
};

template <class T, bool Greatest>
struct Extreme {
  void add(const T& next) {
    if (!value || detail::is_nan(*value) ||
        (Greatest ? detail::is_less(*value, next) : detail::is_less(next, *value))) {
      value = next;
    }
  }
  void merge(const Extreme& other) {
    if (other.value) add(*other.value);
  }
  [[nodiscard]] const T& result() const { return value.value(); }

  BOOST_HANA_DEFINE_STRUCT(Extreme, (std::optional<T>, value));
};

}  // namespace detail

/// An accumulator for the least value, with `add`, `merge` and `result`. Until the first value has been added, its
/// member `value` is empty and `result` throws.
template <class T>
using Min = detail::Extreme<T, false>;
/// Like `Min`, for the greatest value.
template <class T>
using Max = detail::Extreme<T, true>;

}  // namespace millrace

BOOST_HANA_ADAPT_STRUCT(millrace::detail::ExactSum, millionths, parts, non_finite);
BOOST_HANA_ADAPT_STRUCT(millrace::detail::RowSum, total, infinities, negative_infinities, nans);
BOOST_HANA_ADAPT_STRUCT(millrace::detail::Moments, count, sum, squares, is_out_of_range);
BOOST_HANA_ADAPT_STRUCT(millrace::Sum<millrace::Number>, total, has_reals);
