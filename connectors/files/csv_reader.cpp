#include <millrace/connectors/files/csv_reader.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail::files {
namespace {

using Outcome = CsvCells::Outcome;
using Step = Lines::Step;

constexpr std::size_t most_early_lines = 100;
constexpr std::size_t most_early_bytes = std::size_t{1} << 20;

constexpr std::string_view unclosed =
    "a quoted cell is never closed; close it, and write a quote inside a quoted cell as two quotes";

std::string not_utf8() { return fmt::format("the row is not UTF-8 text; {}", encoding_advice); }

/// Returns the separator that a first line such as `sep=;` declares for Excel. A file that was saved again may have
/// this line quoted and padded.
std::optional<char> named_separator(std::string_view line) {
  if (line.starts_with('"')) line.remove_prefix(1);
  if (line.size() < 5 || !loosely_equal(line.substr(0, 4), "sep=")) return std::nullopt;
  if (line.find_first_not_of(",;\t \"", 5) != std::string_view::npos) return std::nullopt;
  return line[4];
}

}  // namespace

CsvReader::CsvReader(InputFile input, std::span<const std::string> wanted, const TextRules& rules)
    : FileReader(std::move(input)),
      // Without a header, there is no telling whether a folder's column is in the file too.
      columns_(rules, file().spec().format == FileFormat::headerless_csv ? std::vector<FolderColumn>()
                                                                         : file().spec().folder_columns),
      wanted_(columns_.needed_for(wanted)),
      separators_(file().spec().format == FileFormat::tsv ? "\t,;" : ",;\t") {
  if (file().spec().format != FileFormat::headerless_csv) return;
  if (wanted_.empty()) throw SetupError("headerless-csv: needs a source that declares its columns");
  set_header({.columns = wanted_});
}

void CsvReader::set_header(CsvHeader header) try {
  if (!std::ranges::all_of(header.columns, is_utf8)) throw Error(not_utf8());
  columns_.set_header(header.columns);
  header_ = std::move(header);
} catch (const Error& error) {
  throw Error(fmt::format("{}: {}", line_of(file().name(), lines().number()), error.what()));
}

Step CsvReader::parse_next() {
  if (!header_) return seek_header();
  if (lines().held_count() > 0) return go_on_in_quotes();
  const Step step = lines().extend();
  if (step == Step::too_long) add_too_long();
  if (step != Step::line) return step;
  const Outcome outcome = cells_.split(lines().held(), header_->dialect, memory());
  if (outcome != Outcome::open_quote) {
    take_row(outcome);
  } else if (lines().number() < unclosed_before_) {
    give_up_on_quote(unclosed);
  }
  return step;
}

Step CsvReader::seek_header() {
  const Step step = lines().extend();
  if (early_lines_.empty() && step != Step::line) {
    if (step != Step::too_long) return step;
    throw Error(fmt::format("{}: the header is larger than the limit of {} MiB; check that the file is CSV",
                            line_of(file().name(), lines().number()), max_record_bytes >> 20));
  }
  const std::string_view held = lines().held();
  if (step == Step::line) {
    const std::optional<char> named = early_lines_.empty() ? named_separator(held) : std::nullopt;
    if (named) separators_.assign(1, *named);
    if (named || trimmed(held).empty()) {
      lines().release();
      return step;
    }
    early_lines_.emplace_back(lines().last().data() - held.data(), lines().last().size());
    if (early_lines_.size() < most_early_lines && held.size() < most_early_bytes) return step;
  }

  std::vector<std::string_view> early;
  early.reserve(early_lines_.size());
  for (const auto& [start, size] : early_lines_) early.push_back(held.substr(start, size));
  std::optional<CsvHeader> found = find_header({.lines = early,
                                                .complete = step != Step::starved,
                                                .wanted = wanted_,
                                                .separators = separators_,
                                                .file = file().name(),
                                                .first_line = lines().number()});
  if (!found) return step;
  early_lines_.clear();
  lines().put_back();
  for (std::size_t line = 0; line < found->lines; ++line) {
    lines().release();
    lines().extend();
  }
  if (!found->columns.empty()) set_header(std::move(*found));
  lines().release();
  return Step::line;
}

Step CsvReader::go_on_in_quotes() {
  const Step step = lines().extend();
  if (step == Step::starved) return step;
  if (step == Step::too_long) {
    give_up_on_quote(
        fmt::format("a quoted cell is not closed within the limit of {} MiB for a record; close it, and "
                    "write a quote inside a quoted cell as two quotes",
                    max_record_bytes >> 20));
    return step;
  }
  const Outcome outcome =
      step == Step::ended ? Outcome::open_quote : cells_.split(lines().last(), header_->dialect, memory(), true);
  if (outcome == Outcome::whole) {
    take_row(cells_.split(lines().held(), header_->dialect, memory()));
  } else if (outcome == Outcome::text_after_quote || step == Step::ended) {
    give_up_on_quote(unclosed);
  }
  return Step::line;
}

// Only the line that opens the quote is a bad record. The lines after it are read again, as rows of their own.
void CsvReader::give_up_on_quote(std::string_view cause) {
  unclosed_before_ = std::max(unclosed_before_, lines().number() + lines().held_count() - 1);
  if (lines().held_count() > 1) {
    lines().put_back();
    lines().extend();
  }
  add_damage(lines().held(), cause);
  lines().release();
}

void CsvReader::take_row(Outcome outcome) {
  const std::string_view text = lines().held();
  const std::size_t columns = header_->columns.size();
  const std::size_t width = cells_.width();
  // This is how a file of one column has a row without a value.
  const bool is_lone_empty_cell = columns == 1 && text == R"("")";
  if (outcome != Outcome::whole) {
    add_damage(text, fmt::format("cell {} goes on after its closing quote; quote the whole cell, and write a quote "
                                 "inside it as two quotes",
                                 cells_.cells().size()));
  } else if (width > columns) {
    add_damage(text, fmt::format("the row has {} cells and the header has {}; put quotes around a cell that holds {:?}",
                                 width, columns, header_->dialect.separator));
  } else if (width > 0 && cells_.cells().size() < columns) {
    add_damage(text, fmt::format("the row has {} of the header's {} cells; complete it or remove it",
                                 cells_.cells().size(), columns));
  } else if (!cells_.is_plain() && !is_utf8(text)) {
    add_damage(text, not_utf8());
  } else if ((width > 0 || is_lone_empty_cell) && !repeats_header()) {
    RawRecord& record = add();
    record.value = text;
    record.row = columns_.row_of(cells_.cells().first(columns), memory());
  }
  lines().release();
}

bool CsvReader::repeats_header() const {
  const std::vector<std::string>& columns = header_->columns;
  // A single cell is weak evidence, so it must match the header exactly.
  if (columns.size() == 1) return cells_.cells().front() == columns.front();
  return std::ranges::equal(columns, cells_.cells().first(columns.size()), loosely_equal);
}

}  // namespace millrace::detail::files
