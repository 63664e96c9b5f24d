#pragma once

#include <string_view>
#include <vector>

#include <millrace/connectors/files/file_reader.hpp>

namespace millrace::detail::files {

/// No CSV file or table has more columns, as no spreadsheet does.
inline constexpr std::size_t max_columns = 16'384;

struct CsvDialect {
  char separator = ',';
  /// Blanks around unquoted cells are layout, as in `a, b, c`.
  bool spaced = false;
};

/// The cells of one row, as RFC 4180 has them. Blanks may surround a quoted cell, and a quote that does not start a
/// cell is text.
class CsvCells {
 public:
  enum class Outcome { whole, open_quote, text_after_quote };

  /// The cells point into `text` or `memory`. With `in_quotes`, `text` goes on with a cell that an earlier line opened.
  Outcome split(std::string_view text, CsvDialect dialect, BatchMemory& memory, bool in_quotes = false);

  /// The first `max_columns` of them.
  [[nodiscard]] std::span<const std::string_view> cells() const { return cells_; }

  /// How many there are, without the blank ones at the end.
  [[nodiscard]] std::size_t width() const;

 private:
  void push(std::string_view cell);

  std::vector<std::string_view> cells_;
  std::size_t excess_ = 0;
  std::size_t excess_width_ = 0;
};

}  // namespace millrace::detail::files
