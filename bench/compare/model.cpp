#include "model.hpp"

#include <fmt/chrono.h>

namespace compare {

using std::chrono::floor;
using std::chrono::minutes;

std::string format_time(Time time) { return fmt::format("{:%FT%T}Z", time); }

std::string format_result(std::string_view customer, std::string_view start, std::string_view end, bool final,
                          const Totals& totals) {
  return fmt::format(R"({{"key":"{}","start":"{}","end":"{}","final":{},"value":{{"count":{},"total_cents":{}}}}})",
                     customer, start, end, final, totals.count, totals.total_cents);
}

void Model::add(const std::string& customer, Time time, std::int64_t cents) {
  closed_[customer][floor<minutes>(time)] += {1, cents};
}

void Model::add_closing(const std::string& customer, Time time, std::int64_t cents) {
  open_[customer][floor<minutes>(time)] += {1, cents};
}

Results Model::results(minutes size) const {
  Results results;
  for (const auto& [customer, by_minute] : closed_) {
    std::map<Minute, Totals> windows;
    for (const auto& [minute, totals] : by_minute) {
      for (auto start = minute; start + size > minute; start -= minutes(1)) windows[start] += totals;
    }
    for (const auto& [start, totals] : windows) {
      results.add(fmt::format("{}@{}", customer, format_time(start)),
                  format_result(customer, format_time(start), format_time(start + size), true, totals));
    }
  }
  return results;
}

std::size_t Model::checksum() const {
  std::size_t sum = 0;
  for (const auto* windows : {&closed_, &open_}) {
    for (const auto& [customer, by_minute] : *windows) {
      for (const auto& [minute, totals] : by_minute) sum += fingerprint(customer, minute, totals);
    }
  }
  return sum;
}

}  // namespace compare
