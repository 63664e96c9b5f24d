#pragma once

#include <millrace/connectors/files/csv_columns.hpp>
#include <millrace/connectors/files/csv_header.hpp>
#include <millrace/connectors/files/file_reader.hpp>

namespace millrace::detail::files {

/// CSV files that people export have titles, various separators and broken quotes. This reader finds the header, and
/// then makes a record of each row that is not blank. A broken row becomes one bad record, and reading continues after
/// it.
class CsvReader final : public FileReader {
 public:
  CsvReader(InputFile input, std::span<const std::string> wanted, const TextRules& rules);

 private:
  Lines::Step parse_next() override;
  Lines::Step seek_header();
  void set_header(CsvHeader header);
  Lines::Step go_on_in_quotes();
  void give_up_on_quote(std::string_view cause);
  void take_row(CsvCells::Outcome outcome);
  [[nodiscard]] bool repeats_header() const;

  CsvColumns columns_;
  std::vector<std::string> wanted_;
  std::string separators_;
  std::optional<CsvHeader> header_;
  CsvCells cells_;
  // The start and size, within the held text, of each line that is held for the header search. Views would become
  // invalid when the buffer is refilled.
  std::vector<std::pair<std::size_t, std::size_t>> early_lines_;
  // A quote that is still open at the end of a line before this line number is already known not to close properly.
  std::int64_t unclosed_before_ = 0;
};

}  // namespace millrace::detail::files
