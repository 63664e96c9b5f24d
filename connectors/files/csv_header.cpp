#include <millrace/connectors/files/csv_header.hpp>

#include <algorithm>
#include <map>
#include <memory>
#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/core/error.hpp>
#include <millrace/core/log.hpp>

namespace millrace::detail::files {
namespace {

/// A row that is not blank, as it is split by one of the possible separators.
struct Candidate {
  std::string_view text;
  std::size_t first_line = 0;
  std::size_t end_line = 0;
  char separator = ',';
  std::size_t width = 0;
  std::size_t filled = 0;
  std::size_t wanted_held = 0;
  bool is_comment = false;
  /// Whether the row is as wide as the table, and most of its cells are filled.
  bool fits = false;
  /// How many rows agree on a width under this separator.
  std::size_t agreement = 0;

  [[nodiscard]] auto merit() const { return std::tuple(wanted_held, fits, agreement, !is_comment); }
};

// A struct may be spread over dotted columns, or stand in one column as JSON.
bool holds(std::string_view cell, std::string_view wanted) {
  cell = trimmed(cell);
  wanted = trimmed(wanted);
  if (cell.size() > wanted.size()) std::swap(cell, wanted);
  return !cell.empty() && loosely_equal(cell, wanted.substr(0, cell.size())) &&
         (cell.size() == wanted.size() || wanted[cell.size()] == '.');
}

std::vector<Candidate> rows_under(char separator, const HeaderSearch& search) {
  std::vector<Candidate> rows;
  CsvCells cells;
  BatchMemory memory;
  for (std::size_t line = 0; line < search.lines.size(); ++line) {
    memory.clear();
    std::size_t last = line;
    auto outcome = cells.split(search.lines[line], {separator}, memory);
    while (outcome == CsvCells::Outcome::open_quote && last + 1 < search.lines.size()) {
      outcome = cells.split(search.lines[++last], {separator}, memory, true);
    }
    if (outcome != CsvCells::Outcome::whole) continue;
    const std::string_view text(std::to_address(search.lines[line].begin()), std::to_address(search.lines[last].end()));
    if (last > line) cells.split(text, {separator}, memory);
    Candidate row{.text = text, .first_line = line, .end_line = last + 1, .separator = separator};
    line = last;
    row.width = cells.width();
    if (row.width == 0) continue;
    row.is_comment = text.starts_with('#') && trimmed(cells.cells().front()) != "#";
    // The first cell always counts as filled, because an index column often has no name.
    row.filled = 1 + std::ranges::count_if(cells.cells().subspan(1), [](auto cell) { return !cell.empty(); });
    row.wanted_held = std::ranges::count_if(search.wanted, [&](const std::string& name) {
      return std::ranges::any_of(cells.cells(), [&](std::string_view cell) { return holds(cell, name); });
    });
    rows.push_back(row);
  }
  return rows;
}

void compare_with_usual_width(std::span<Candidate> rows) {
  // Titles are one cell wide, so such rows get fewer votes. The width that appears first wins a tie.
  std::map<std::size_t, std::size_t> votes;
  for (const Candidate& row : rows) {
    if (!row.is_comment) votes[row.width] += row.width > 1 ? 2 : 1;
  }
  std::size_t usual = 0;
  for (const Candidate& row : rows) {
    if (votes[row.width] > votes[usual]) usual = row.width;
  }
  for (Candidate& row : rows) {
    row.fits = row.width >= usual && row.filled * 2 > usual;
    row.agreement = usual > 1 ? votes[usual] : 0;
  }
}

std::string shown_row(std::string_view text) {
  constexpr std::size_t most = 300;
  return fmt::format("{:?}{}", text.substr(0, most), text.size() > most ? " and more" : "");
}

CsvHeader header_from(const Candidate& row, const HeaderSearch& search) {
  const std::string where = line_of(search.file, search.first_line + static_cast<std::int64_t>(row.first_line));
  if (row.width > max_columns) {
    throw Error(fmt::format("{}: the header has {} columns, and the limit is {}", where, row.width, max_columns));
  }
  CsvCells cells;
  BatchMemory memory;
  cells.split(row.text, {row.separator}, memory);
  CsvHeader header{.dialect = {row.separator}, .lines = row.end_line};
  for (const std::string_view cell : cells.cells().first(row.width)) header.columns.emplace_back(trimmed(cell));

  std::size_t spaced_separators = 0;
  for (std::size_t at = 1; at < row.text.size(); ++at) {
    if (row.text[at - 1] == row.separator && row.text[at] == ' ') ++spaced_separators;
  }
  header.dialect.spaced = row.width > 1 && spaced_separators + 1 >= row.width;

  for (const std::string& name : search.wanted) {
    const auto is_it = [&](const std::string& column) { return loosely_equal(column, name); };
    const auto first = std::ranges::find_if(header.columns, is_it);
    if (first == header.columns.end()) continue;
    if (const auto second = std::find_if(first + 1, header.columns.end(), is_it); second != header.columns.end()) {
      throw Error(fmt::format("{}: the header names '{}' twice, in columns {} and {}; rename or remove one of them",
                              where, name, first - header.columns.begin() + 1, second - header.columns.begin() + 1));
    }
  }
  if (search.wanted.empty() && row.first_line > 0) {
    log::info(fmt::format("{} is taken as the header, and the lines above it as a title", where));
  }
  return header;
}

}  // namespace

std::optional<CsvHeader> find_header(const HeaderSearch& search) {
  std::vector<Candidate> rows;
  for (const char separator : search.separators) {
    std::vector<Candidate> some = rows_under(separator, search);
    compare_with_usual_width(some);
    rows.insert(rows.end(), some.begin(), some.end());
  }
  std::ranges::stable_sort(rows, {}, &Candidate::first_line);

  // A row that holds all of several wanted columns is certainly the header. Accepting it at once saves waiting for more
  // lines from a slow pipe.
  for (const Candidate& row : rows) {
    if (search.wanted.size() > 1 && row.width > 1 && row.wanted_held == search.wanted.size() && !row.is_comment) {
      return header_from(row, search);
    }
  }
  if (!search.complete) return std::nullopt;

  const auto first = std::ranges::find_if(
      search.lines, [](std::string_view line) { return line.find_first_not_of(",;\t \"") != std::string_view::npos; });
  if (first == search.lines.end()) return CsvHeader{.lines = search.lines.size()};
  const std::int64_t first_number = search.first_line + (first - search.lines.begin());
  if (rows.empty()) {
    throw Error(fmt::format("{}: the quotes in the header {} do not pair up; close each quoted name",
                            line_of(search.file, first_number), shown_row(*first)));
  }
  const Candidate& best = *std::ranges::max_element(rows, {}, &Candidate::merit);
  if (!search.wanted.empty() && best.wanted_held == 0) {
    if (!is_utf8(*first)) throw Error(fmt::format("{} is not UTF-8 text; {}", search.file, encoding_advice));
    throw Error(
        fmt::format("{} has no header with any of the columns '{}'; line {} holds {}. A CSV file needs a row of column "
                    "names near its top, with commas, semicolons or tabs between them",
                    search.file, fmt::join(search.wanted, "', '"), first_number, shown_row(*first)));
  }
  return header_from(best, search);
}

}  // namespace millrace::detail::files
