#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <millrace/connectors/files/csv_cells.hpp>

namespace millrace::detail::files {

struct CsvHeader {
  CsvDialect dialect;
  /// The column names, trimmed, and without any unnamed columns at the end. Empty if every row is blank.
  std::vector<std::string> columns;
  /// The number of lines from the start of the search to the end of the header.
  std::size_t lines = 0;
};

struct HeaderSearch {
  /// The first lines of a file, in order. They must be views into one buffer.
  std::span<const std::string_view> lines;
  /// False while more lines may be added.
  bool complete = true;
  /// The columns that the source expects.
  std::span<const std::string> wanted;
  /// The separators to try, the likeliest first.
  std::string_view separators;
  /// The file's name and the line number of the first of `lines`, for messages.
  std::string_view file;
  std::int64_t first_line = 1;
};

/// Finds the header of a CSV file, which may have titles and comments above it. The header is the row that holds the
/// most wanted columns or, if no column is wanted, the first row that is as wide as the table.
///
/// Returns nothing if more lines could change the answer. Throws `Error` if no row holds a wanted column, or if the
/// header holds a wanted column twice.
[[nodiscard]] std::optional<CsvHeader> find_header(const HeaderSearch& search);

}  // namespace millrace::detail::files
