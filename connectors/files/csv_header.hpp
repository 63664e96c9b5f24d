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
  /// Without blanks around them, and without the unnamed ones at the end. None if every row is blank.
  std::vector<std::string> columns;
  /// The lines from the start of the search to the end of the header.
  std::size_t lines = 0;
};

struct HeaderSearch {
  /// The first lines of a file. They are views of one text, in order.
  std::span<const std::string_view> lines;
  /// False while more lines may be added.
  bool complete = true;
  std::span<const std::string> wanted;
  /// The separators to try, the likeliest first.
  std::string_view separators;
  /// For messages: the file, and the number of the first of `lines`.
  std::string_view file;
  std::int64_t first_line = 1;
};

/// Tells the header from titles and comments above it. It is the row that holds most of the wanted columns or, if none
/// is wanted, the first that is as wide as the table. Gives nothing if more lines could change the answer.
/// Throws `Error` if no row holds a wanted column, or the header holds one twice.
[[nodiscard]] std::optional<CsvHeader> find_header(const HeaderSearch& search);

}  // namespace millrace::detail::files
