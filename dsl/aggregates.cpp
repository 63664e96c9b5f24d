#include <millrace/dsl/aggregates.hpp>

#include <limits>
#include <span>

#include <fmt/format.h>

namespace millrace {
namespace {

constexpr double million = 1e6;

// Adds `value` exactly to an expansion, which is a list of doubles that do not overlap. It uses the error-free two-sum
// (Shewchuk, 1997).
void grow(std::vector<double>& parts, double value) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const double part = parts[i];
    const double sum = value + part;
    const double of_part = sum - value;
    const double error = (value - (sum - of_part)) + (part - of_part);
    if (error != 0) parts[kept++] = error;
    value = sum;
  }
  if (!std::isfinite(value)) throw Error("a floating-point sum has overflowed");
  parts.resize(kept);
  if (value != 0) parts.push_back(value);
}

void grow(std::vector<double>& parts, detail::Int128 value) {
  while (value != 0) {
    const auto head = static_cast<double>(value);
    grow(parts, head);
    value -= static_cast<detail::Int128>(head);
  }
}

// Adds the product of two expansions. Each product of two doubles is exactly the sum of two doubles.
void add_product(std::vector<double>& parts, std::span<const double> left, std::span<const double> right,
                 double sign = 1) {
  for (const double one : left) {
    for (const double other : right) {
      const double product = one * other;
      grow(parts, sign * product);
      grow(parts, sign * std::fma(one, other, -product));
    }
  }
}

// Returns the double that is nearest to the sum of an expansion.
double nearest(std::vector<double> parts) {
  double sum = 0;
  double error = 0;
  while (!parts.empty() && error == 0) {
    const double before = std::exchange(sum, sum + parts.back());
    error = parts.back() - (sum - before);
    parts.pop_back();
  }
  // An apparent tie in the rounding is not a tie if the smaller parts have the same sign as the error.
  const bool leans = !parts.empty() && (error < 0) == (parts.back() < 0);
  const double beyond = sum + 2 * error;
  return leans && beyond - sum == 2 * error ? beyond : sum;
}

std::int64_t& count_of(detail::RowSum& sum, double non_finite) {
  if (std::isnan(non_finite)) return sum.nans;
  return non_finite > 0 ? sum.infinities : sum.negative_infinities;
}

}  // namespace

std::int64_t detail::checked_sum(Int128 sum) {
  if (sum < std::numeric_limits<std::int64_t>::min() || sum > std::numeric_limits<std::int64_t>::max()) {
    throw Error(fmt::format(
        "an integer sum overflows 64 bits, at {}; use a coarser unit, a shorter window, or values with a fraction",
        sum));
  }
  return static_cast<std::int64_t>(sum);
}

void detail::ExactSum::add(double value) {
  const double scaled = std::nearbyint(value * million);
  if (std::abs(scaled) < 1e15 && scaled / million == value) {
    millionths += static_cast<std::int64_t>(scaled);
  } else if (std::isfinite(value)) {
    grow(parts, value);
  } else {
    non_finite += value;
  }
}

void detail::ExactSum::merge(const ExactSum& other) {
  millionths += other.millionths;
  for (const double part : other.parts) grow(parts, part);
  non_finite += other.non_finite;
}

double detail::ExactSum::rounded(Int128 integers) const {
  if (!std::isfinite(non_finite)) return non_finite;
  std::vector<double> all = parts;
  grow(all, integers + millionths / 1'000'000);
  // The fraction is added as two doubles, so that only the final rounding affects the result.
  const auto rest = static_cast<double>(millionths % 1'000'000);
  const double fraction = rest / million;
  grow(all, fraction);
  grow(all, std::fma(-fraction, million, rest) / million);
  return nearest(std::move(all));
}

void detail::RowSum::add(double value) {
  if (std::isfinite(value)) return total.add(value);
  ++count_of(*this, value);
}

// Earlier releases added infinities and NaNs to `total` without counting them. Such a value is subtracted from there.
void detail::RowSum::subtract(double value) {
  if (std::isfinite(value) || count_of(*this, value) == 0) return total.add(-value);
  --count_of(*this, value);
}

void detail::RowSum::merge(const RowSum& other) {
  total.merge(other.total);
  infinities += other.infinities;
  negative_infinities += other.negative_infinities;
  nans += other.nans;
}

double detail::RowSum::result() const {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (nans > 0) return std::numeric_limits<double>::quiet_NaN();
  return total.rounded() + (infinities > 0 ? infinity : 0) - (negative_infinities > 0 ? infinity : 0);
}

void detail::Moments::add(double value) {
  ++count;
  is_out_of_range |= std::isnan(value) || std::abs(value) > 1e140;
  if (is_out_of_range) return;
  grow(sum, value);
  add_product(squares, {&value, 1}, {&value, 1});
}

void detail::Moments::add(Int128 value) {
  if (static_cast<Int128>(static_cast<double>(value)) == value) return add(static_cast<double>(value));
  ++count;
  std::vector<double> parts;
  grow(parts, value);
  grow(sum, value);
  add_product(squares, parts, parts);
}

void detail::Moments::merge(const Moments& other) {
  count += other.count;
  for (const double part : other.sum) grow(sum, part);
  for (const double part : other.squares) grow(squares, part);
  is_out_of_range |= other.is_out_of_range;
}

double detail::Moments::variance(std::int64_t divisor) const {
  if (is_out_of_range) return std::numeric_limits<double>::quiet_NaN();
  const auto size = static_cast<double>(count);
  std::vector<double> spread;
  add_product(spread, squares, {&size, 1});
  add_product(spread, sum, sum, -1);
  // Only squares that are too small for a double can make it negative.
  return std::max(nearest(std::move(spread)), 0.0) / (size * static_cast<double>(divisor));
}

bool detail::number_less(const Number& left, const Number& right) {
  const auto widen = [](auto value) { return static_cast<long double>(value); };
  const long double one = std::visit(widen, left);
  const long double other = std::visit(widen, right);
  return one == other && left.index() != right.index() ? left.index() < right.index() : is_less(one, other);
}

void Sum<Number>::add(const Number& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    total.first += *integer;
  } else {
    total.second.add(std::get<double>(value));
    has_reals = true;
  }
}

void Sum<Number>::merge(const Sum& other) {
  total.first += other.total.first;
  total.second.merge(other.total.second);
  has_reals |= other.has_reals;
}

Number Sum<Number>::result() const {
  return has_reals ? Number(as_double()) : Number(detail::checked_sum(total.first));
}

}  // namespace millrace
