#include <millrace/sql/syntax/position.hpp>

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/sql/syntax/edit_distance.hpp>
#include <millrace/sql/syntax/secrets.hpp>

namespace millrace::detail::sql {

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
