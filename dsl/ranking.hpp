#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include <millrace/codec/reflect/type.hpp>

namespace millrace {

/// One entry of a ranking. A ranking is a `std::vector` of these, with the first in rank at its front.
template <class K, class V>
struct Ranked {
  BOOST_HANA_DEFINE_STRUCT(Ranked, (K, key), (V, value));
};

namespace detail {

/// The rankings that tables and the results of windows share. Each function adds its ranking to the topology by calling
/// `Self::rank<Highest>(name, count, score)`. Of equal scores, the lower key comes first. A NaN or an empty optional
/// comes last.
template <class Self>
class Ranking {
 public:
  /// Keeps the `count` keys with the highest values, or with the highest of what `score` returns.
  template <class F = std::identity>
  auto top(const std::string& name, std::size_t count, F score = {}) const {
    return static_cast<const Self&>(*this).template rank<true>(name, count, score);
  }

  /// Like `top`, for the lowest.
  template <class F = std::identity>
  auto bottom(const std::string& name, std::size_t count, F score = {}) const {
    return static_cast<const Self&>(*this).template rank<false>(name, count, score);
  }

 private:
  friend Self;
  Ranking() = default;
};

}  // namespace detail
}  // namespace millrace
