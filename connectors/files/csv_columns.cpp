#include <millrace/connectors/files/csv_columns.hpp>

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail::files {
namespace {

std::size_t place_of(std::span<const std::string> columns, std::string_view name) {
  return std::ranges::find_if(columns, [&](const std::string& column) { return loosely_equal(column, name); }) -
         columns.begin();
}

}  // namespace

CsvColumns::CsvColumns(const TextRules& rules, std::vector<FolderColumn> from_folders)
    : rules_(rules), from_folders_(std::move(from_folders)) {
  for (const std::string& text : rules.options().joined_columns) {
    const std::size_t equals = std::min(text.find('='), text.size());
    Joined& joined = joined_.emplace_back(text.substr(0, equals));
    for (const auto part : std::views::split(std::string_view(text).substr(std::min(equals + 1, text.size())), ','))
      joined.parts.emplace_back(part.begin(), part.end());
    if (joined.name.empty() || joined.parts.size() < 2)
      throw SetupError(fmt::format("--join-columns {} needs a name and two or more columns, as in at=Date,Time", text));
  }
}

std::vector<std::string> CsvColumns::needed_for(std::span<const std::string> wanted) const {
  std::vector<std::string> needed(wanted.begin(), wanted.end());
  for (const Joined& joined : joined_) {
    if (std::erase_if(needed, [&](const std::string& name) { return loosely_equal(name, joined.name); }) > 0)
      needed.insert(needed.end(), joined.parts.begin(), joined.parts.end());
  }
  return needed;
}

void CsvColumns::set_header(const std::vector<std::string>& header) {
  columns_ = header;
  std::erase_if(from_folders_,
                [&](const FolderColumn& column) { return place_of(header, column.name) < header.size(); });
  for (const FolderColumn& column : from_folders_) columns_.push_back(column.name);
  for (Joined& joined : joined_) {
    for (const std::string& part : joined.parts) joined.part_places.push_back(place_of(columns_, part));
    const auto missing = std::ranges::count(joined.part_places, columns_.size());
    // A file that has none of the parts may be another topic's.
    if (missing == std::ssize(joined.parts)) joined.part_places.clear();
    if (joined.part_places.empty()) continue;
    if (missing > 0) {
      const std::size_t part = std::ranges::find(joined.part_places, columns_.size()) - joined.part_places.begin();
      throw Error(
          fmt::format("--join-columns needs the column {}, which the header lacks", excerpt(joined.parts[part])));
    }
    joined.place = place_of(columns_, joined.name);
    if (joined.place == columns_.size()) columns_.push_back(joined.name);
  }
  std::erase_if(joined_, [](const Joined& joined) { return joined.part_places.empty(); });
}

const CsvRow* CsvColumns::row_of(std::span<const std::string_view> cells, BatchMemory& memory) const {
  const std::span<std::string_view> all = memory.allocate<std::string_view>(columns_.size());
  auto added = std::uninitialized_copy(cells.begin(), cells.end(), all.begin());
  std::uninitialized_fill(added, all.end(), "");
  for (const FolderColumn& column : from_folders_) *added++ = column.value ? std::string_view(*column.value) : "";
  if (!rules_.options().null_words.empty())
    std::ranges::replace_if(all, [&](std::string_view cell) { return rules_.is_null_word(cell); }, "");
  for (const Joined& joined : joined_) {
    std::string text;
    for (const std::size_t part : joined.part_places) text.append(trimmed(all[part])) += ' ';
    // A date without its time of day is no time at all, and must not be read as midnight.
    const bool lacks_part =
        std::ranges::any_of(joined.part_places, [&](std::size_t part) { return trimmed(all[part]).empty(); });
    all[joined.place] = lacks_part ? "" : memory.keep(trimmed(text));
  }
  return std::construct_at(memory.allocate<CsvRow>(1).data(), CsvRow{columns_, all});
}

}  // namespace millrace::detail::files
