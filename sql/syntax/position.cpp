#include <millrace/sql/syntax/position.hpp>

#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <millrace/codec/text/text.hpp>

namespace millrace::detail::sql {
namespace {

// Counts the letters that must be added, removed or changed.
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

// Returns the script with a star for each byte of its passwords and API keys, whether they are options or in URLs.
std::string without_secrets(std::string_view script) {
  static const RE2 secret(
      R"((?i)(?:pass(?:word)?|api.?key)'\s*=?\s*'((?:[^']|'')*)|[?&]password=([^&']*)|://([^/'\s]*)@)", RE2::Latin1);
  std::string masked(script);
  std::array<absl::string_view, 3> found;
  for (absl::string_view rest = script; RE2::FindAndConsume(&rest, secret, found.data(), &found[1], &found[2]);) {
    for (const absl::string_view part : found) {
      if (!part.empty()) masked.replace(part.data() - script.data(), part.size(), part.size(), '*');
    }
  }
  return masked;
}

}  // namespace

std::string printable_line(std::string_view text) {
  std::string shown = as_utf8(text);
  std::ranges::replace_if(shown, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }, ' ');
  return shown;
}

std::string Position::describe() const {
  return fmt::format("{}{}line {}, column {}", script->name, script->name.empty() ? "" : ", ", line, column);
}

void Position::fail(std::string_view message) const {
  constexpr std::size_t most_shown = 100;
  const std::string text = without_secrets(script->text);
  std::string_view before = std::string_view(text).substr(0, offset);
  before.remove_prefix(before.find_last_of("\r\n") + 1);
  before.remove_prefix(before.size() - std::min(before.size(), most_shown));
  std::string_view after = std::string_view(text).substr(offset, most_shown);
  after = after.substr(0, after.find_first_of("\r\n"));
  const std::string lead = printable_line(before);
  // fmt pads by the width that the text has on a terminal.
  const std::size_t width = 2 * lead.size() - fmt::formatted_size("{:<{}}", lead, lead.size());
  throw SetupError(fmt::format("{}: {}\n  {}{}\n  {:{}}^", describe(), printable_line(message), lead,
                               printable_line(after), "", width));
}

void Position::refuse(std::string_view what, std::string_view instead) const {
  fail(fmt::format("{} is not supported{}{}", what, instead.empty() ? "" : "; ", instead));
}

std::string suggest(std::string_view unknown, std::span<const std::string> known) {
  constexpr std::size_t most_listed = 20;
  const std::string wanted = upper_case(unknown);
  const auto distance = [&](const std::string& name) { return edit_distance(wanted, upper_case(name)); };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  if (nearest == known.end()) return {};
  if (distance(*nearest) <= 1 + unknown.size() / 3) return fmt::format("; did you mean '{}'?", *nearest);
  return known.size() <= most_listed ? fmt::format("; there are only: {}", fmt::join(known, ", ")) : "";
}

std::string upper_case(std::string_view text) {
  std::string upper(text);
  for (char& letter : upper) letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
  return upper;
}

}  // namespace millrace::detail::sql
