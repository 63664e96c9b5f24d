// Writes CSV: a header, then one row for each record. The text is UTF-8, quoted as in RFC 4180, and each row ends in
// LF. Text that a spreadsheet would run as a formula gets an apostrophe before it.

#include <algorithm>

#include <millrace/codec/text/decimal.hpp>
#include <millrace/codec/text/text.hpp>
#include <millrace/connectors/files/flat_output.hpp>

namespace millrace::detail::files {
namespace {

bool would_run(std::string_view text) {
  constexpr std::string_view starts = "=+-@\t\r";
  return !text.empty() && starts.find(text.front()) != std::string_view::npos && !Decimal::parse(text);
}

// A cell that holds any of the three separators is quoted. Otherwise a spreadsheet that expects a different separator
// would split the cell there.
bool needs_quotes(std::string_view text) {
  const auto is_special = [](char each) {
    return each == ',' || each == ';' || each == '\t' || each == '"' || each == '\n' || each == '\r';
  };
  return std::ranges::any_of(text, is_special) || trimmed(text).size() != text.size();
}

void append_text(std::string_view text, std::string& out) {
  const bool quoted = needs_quotes(text);
  if (quoted) out.push_back('"');
  if (would_run(text)) out.push_back('\'');
  for (std::size_t quote = 0; (quote = text.find('"')) != std::string_view::npos; text.remove_prefix(quote + 1)) {
    out.append(text.substr(0, quote)).append("\"\"");
  }
  out += text;
  if (quoted) out.push_back('"');
}

class CsvOutput final : public FlatOutput {
 public:
  CsvOutput(OutputFile& file, char separator, bool has_header)
      : FlatOutput(file), separator_(separator), has_header_(has_header) {}

 private:
  void print(std::span<const std::string> columns, OutputFile& file) override {
    const auto print_row = [&](std::span<const FlatCell> row) {
      for (const FlatCell& cell : row) {
        if (&cell != row.data()) file.line().push_back(separator_);
        append_text(cell.text, file.line());
      }
      // A single empty cell is quoted, because other programs would skip an empty line.
      if (row.size() == 1 && row.front().text.empty()) file.line() += "\"\"";
      file.end_line();
    };
    std::vector<FlatCell> header;
    for (const std::string& name : columns) header.push_back({FlatCell::Kind::text, name});
    if (has_header_) print_row(header);
    for_each_row(print_row);
  }

  char separator_;
  bool has_header_;
};

}  // namespace

std::unique_ptr<FileOutput> csv_output(OutputFile& file, char separator, bool has_header) {
  return std::make_unique<CsvOutput>(file, separator, has_header);
}

}  // namespace millrace::detail::files
