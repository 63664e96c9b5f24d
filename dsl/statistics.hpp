#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/dsl/agg.hpp>
#include <millrace/dsl/sketches.hpp>

namespace millrace {
namespace detail {

/// Returns a function that passes `add` the accumulator and the number that `of` returns for a record.
template <class A, class K, class V, class F, class Add>
auto adding_numbers(F of, Add add) {
  using T = ResultOf<F, K, V>;
  static_assert(Summable<T>, "this aggregate needs a function that returns a number; of a duration, take count()");
  return [=](A& accumulator, const Record& record) {
    if constexpr (std::same_as<T, Number>) {
      std::visit([&](auto value) { add(accumulator, value); }, Number(call<K, V>(of, record)));
    } else if constexpr (Summable<T>) {
      add(accumulator, call<K, V>(of, record));
    }
  };
}

template <class F, class Finish>
auto from_moments(const char* kind, F of, Finish finish) {
  return Aggregate{[=]<class K, class V>() {
    const auto add = []<class T>(Moments& moments, T value) {
      moments.add(static_cast<std::conditional_t<std::integral<T>, Int128, double>>(value));
    };
    return make_aggregate_function<true>(kind, Moments(), adding_numbers<Moments, K, V>(of, add),
                                         std::mem_fn(&Moments::merge), finish);
  }};
}

template <class F, class Finish>
auto from_quantile_sketch(F of, double relative_error, Finish finish) {
  const auto add = [bits = QuantileSketch::bits_for(relative_error)](QuantileSketch& sketch, auto value) {
    sketch.add(static_cast<double>(value), bits);
  };
  return needing_a_record(Aggregate{[=]<class K, class V>() {
    return make_aggregate_function<true>("quantile", QuantileSketch(), adding_numbers<QuantileSketch, K, V>(of, add),
                                         std::mem_fn(&QuantileSketch::merge), finish);
  }});
}

}  // namespace detail

namespace agg {

/// Estimates the least value that `share` of the values do not exceed, such as 0.95 for the 95th percentile. The result
/// is a `double` that differs from that value by at most `relative_error` of it.
template <class F = std::identity>
[[nodiscard]] auto quantile(double share, F of = {}, double relative_error = 0.01) {
  detail::QuantileSketch::check(share);
  return detail::from_quantile_sketch(of, relative_error,
                                      [=](const detail::QuantileSketch& sketch) { return sketch.quantile(share); });
}

/// Like `quantile`, but estimates several from one sketch. The result is a vector in the order of `shares`.
template <class F = std::identity>
[[nodiscard]] auto quantiles(const std::vector<double>& shares, F of = {}, double relative_error = 0.01) {
  for (const double share : shares) detail::QuantileSketch::check(share);
  return detail::from_quantile_sketch(of, relative_error, [=](const detail::QuantileSketch& sketch) {
    std::vector<double> values = shares;
    for (double& value : values) value = sketch.quantile(value);
    return values;
  });
}

/// Counts the distinct values in at most 16 KiB. The count is exact up to 2,048, and then has a standard error of 0.8%.
template <class F = std::identity>
[[nodiscard]] auto approx_count_distinct(F of = {}) {
  return detail::Aggregate{[=]<class K, class V>() {
    return detail::function_from_members<detail::DistinctSketch>(
        "approx_count_distinct", [=](detail::DistinctSketch& sketch, const detail::Record& record) {
          std::string bytes;
          detail::append_key(detail::call_owned<K, V>(of, record), bytes);
          sketch.add(bytes);
        });
  }};
}

/// Computes the sample variance, as a `std::optional<double>` that is empty for a single record.
template <class F = std::identity>
[[nodiscard]] auto variance(F of = {}) {
  return detail::from_moments("variance", of, [](const detail::Moments& moments) {
    return moments.count > 1 ? std::optional(moments.variance(moments.count - 1)) : std::nullopt;
  });
}

/// Computes the square root of `variance`.
template <class F = std::identity>
[[nodiscard]] auto stddev(F of = {}) {
  return detail::from_moments("stddev", of, [](const detail::Moments& moments) {
    return moments.count > 1 ? std::optional(std::sqrt(moments.variance(moments.count - 1))) : std::nullopt;
  });
}

/// Computes the population variance, as a `double`.
template <class F = std::identity>
[[nodiscard]] auto variance_pop(F of = {}) {
  return detail::needing_a_record(detail::from_moments(
      "variance_pop", of, [](const detail::Moments& moments) { return moments.variance(moments.count); }));
}

/// Computes the square root of `variance_pop`.
template <class F = std::identity>
[[nodiscard]] auto stddev_pop(F of = {}) {
  return detail::needing_a_record(detail::from_moments(
      "stddev_pop", of, [](const detail::Moments& moments) { return std::sqrt(moments.variance(moments.count)); }));
}

}  // namespace agg
}  // namespace millrace
