#pragma once

#include <millrace/connectors/files/csv_header.hpp>
#include <millrace/connectors/files/file_reader.hpp>

namespace millrace::detail::files {

/// Each row under the header that is not blank is a record.
class CsvReader final : public FileReader {
 public:
  CsvReader(InputFile file, FileFormat format, std::span<const std::string> wanted);

 private:
  Lines::Step parse_next() override;
  Lines::Step seek_header();
  Lines::Step go_on_in_quotes();
  void give_up_on_quote(std::string_view cause);
  void take_row(CsvCells::Outcome outcome);
  [[nodiscard]] bool repeats_header() const;

  std::vector<std::string> wanted_;
  std::string separators_;
  std::optional<CsvHeader> header_;
  CsvCells cells_;
  // Where each line held for the search starts in the held text, and its size. Views would not outlast a fill.
  std::vector<std::pair<std::size_t, std::size_t>> early_lines_;
  // A quote that is open at the end of a line before this one is known not to close well.
  std::int64_t unclosed_before_ = 0;
};

}  // namespace millrace::detail::files
