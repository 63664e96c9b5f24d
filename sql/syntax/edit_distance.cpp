#include <millrace/sql/syntax/edit_distance.hpp>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace millrace::detail::sql {

std::size_t edit_distance(std::string_view one, std::string_view other) {
  std::vector<std::size_t> costs(other.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char letter : one) {
    std::size_t diagonal = costs.front()++;
    for (std::size_t index = 1; index < costs.size(); ++index) {
      const std::size_t changed = diagonal + (letter == other[index - 1] ? 0 : 1);
      diagonal = std::exchange(costs[index], std::min({changed, costs[index] + 1, costs[index - 1] + 1}));
    }
  }
  return costs.back();
}

}  // namespace millrace::detail::sql
