#include "chaos/verdict.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <ranges>
#include <set>

#include <fmt/format.h>

namespace chaos {
namespace {

std::string to_text(const Output& output) { return fmt::format("{} {} {}", output.topic, output.key, output.value); }

// Splits `{...,"value":12}` into the text before the number, and the number. The number is 0 if there is none.
std::pair<std::string_view, std::int64_t> split_count(std::string_view value) {
  const std::size_t start = value.rfind(':') + 1;
  std::int64_t count = 0;
  std::from_chars(value.data() + start, value.data() + value.size(), count);
  return {value.substr(0, start), count};
}

bool matches(const Expected& expected, const Output& seen) {
  if (seen.key != expected.output.key) return false;
  if (!expected.may_fall_short) return seen.value == expected.output.value;
  const auto [window, most] = split_count(expected.output.value);
  const auto [seen_window, count] = split_count(seen.value);
  return seen_window == window && count >= 1 && count <= most;
}

}  // namespace

std::string Output::identity() const {
  return topic + value.substr(0, std::min(value.find(R"(,"end":)"), value.find(R"(,"time":)")));
}

std::string Verdict::counts() const {
  return fmt::format("{} right, {} lost, {} doubled, {} wrong", right, lost, doubled, wrong);
}

std::string Verdict::summary() const {
  std::string text = counts();
  for (const std::string& fault : faults | std::views::take(10)) text += "\n  " + fault;
  return text;
}

Verdict compare(const std::vector<Expected>& expected, const std::vector<Output>& seen) {
  std::map<std::string, const Expected*> wanted;
  for (const Expected& one : expected) wanted.emplace(one.output.identity(), &one);

  Verdict verdict;
  const auto blame = [&](std::int64_t& count, std::string fault) {
    ++count;
    verdict.faults.push_back(std::move(fault));
  };
  std::set<std::string> met;
  for (const Output& output : seen) {
    const auto found = wanted.find(output.identity());
    if (!met.insert(output.identity()).second) {
      blame(verdict.doubled, "doubled: " + to_text(output));
    } else if (found == wanted.end()) {
      blame(verdict.wrong, fmt::format("wrong: {}, where nothing is due", to_text(output)));
    } else if (!matches(*found->second, output)) {
      blame(verdict.wrong, fmt::format("wrong: {}, in place of {}", to_text(output), to_text(found->second->output)));
    } else {
      ++verdict.right;
    }
  }
  for (const auto& [identity, one] : wanted) {
    if (!one->may_fall_short && !met.contains(identity)) blame(verdict.lost, "lost: " + to_text(one->output));
  }
  return verdict;
}

}  // namespace chaos
