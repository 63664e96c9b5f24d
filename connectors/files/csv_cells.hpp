#pragma once

#include <string_view>
#include <vector>

#include <millrace/connectors/files/file_reader.hpp>

namespace millrace::detail::files {

/// The limit on the columns of a CSV file or a table. Spreadsheets allow no more either.
inline constexpr std::size_t max_columns = 16'384;

struct CsvDialect {
  char separator = ',';
  /// Whether blanks around unquoted cells are only layout, as in `a, b, c`, and are trimmed.
  bool spaced = false;
};

/// A CSV cell may hold separators, quotes and line breaks, so a row cannot simply be split at its commas. This class
/// splits one row by the rules of RFC 4180. It also allows blanks around a quoted cell, and treats a quote that does
/// not start a cell as text.
class CsvCells {
 public:
  enum class Outcome { whole, open_quote, text_after_quote };

  /// The cells point into `text` or `memory`. With `in_quotes`, `text` continues a quoted cell that an earlier line
  /// opened.
  Outcome split(std::string_view text, CsvDialect dialect, BatchMemory& memory, bool in_quotes = false);

  /// The cells of the last row that was split, up to `max_columns` of them.
  [[nodiscard]] std::span<const std::string_view> cells() const { return cells_; }

  /// The number of cells, not counting blank ones at the end of the row.
  [[nodiscard]] std::size_t width() const;

  /// If this is true, the last row had only ASCII.
  [[nodiscard]] bool is_plain() const { return is_plain_; }

 private:
  bool split_plain(std::string_view text, char separator);
  void push(std::string_view cell);

  std::vector<std::string_view> cells_;
  std::size_t excess_ = 0;
  std::size_t excess_width_ = 0;
  bool is_plain_ = false;
};

}  // namespace millrace::detail::files
