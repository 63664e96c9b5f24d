#include "check.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>

namespace compare {

Check::Check(const Results& expected, Kind kind)
    : expected_(expected), kind_(kind), mismatches_(std::ssize(expected.all())) {
  for (const Results::Hashes& result : expected.all()) {
    if (kind == Kind::every_record) {
      ++awaited_[result];
    } else {
      rows_[result.first].expected = result.second;
    }
  }
}

void Check::take(std::string_view key, std::optional<std::string_view> value) {
  const Results::Hashes result{Results::hash(key), value ? Results::hash(*value) : 0};
  if (kind_ == Kind::last_of_each_key) {
    Row& row = rows_[result.first];
    mismatches_ += int{result.second != row.expected} - int{row.last != row.expected};
    row.last = result.second;
    return;
  }
  const auto found = awaited_.find(result);
  if (found == awaited_.end() || found->second == 0) {
    throw std::runtime_error(fmt::format("the result {} = {} {}{}", key, value.value_or("null"),
                                         found == awaited_.end() ? "is not in the model" : "came too often",
                                         expected_.example(result.first)));
  }
  --found->second;
  --mismatches_;
}

void Check::require_complete() const {
  if (complete()) return;
  const std::uint64_t key =
      kind_ == Kind::every_record
          ? std::ranges::find_if(awaited_, [](const auto& result) { return result.second > 0; })->first.first
          : std::ranges::find_if(rows_, [](const auto& row) { return row.second.last != row.second.expected; })->first;
  throw std::runtime_error(fmt::format("{} of {} results {}{}", mismatches_, expected_.all().size(),
                                       kind_ == Kind::every_record ? "never came" : "are missing, wrong or made up",
                                       expected_.example(key)));
}

}  // namespace compare
