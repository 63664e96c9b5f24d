// A table for people to read:
//
//   key  start                     count
//   ---  ------------------------  -----
//   BRL  2026-04-10T14:23:00.000Z      3

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <millrace/connectors/files/flat_output.hpp>

namespace millrace::detail::files {
namespace {

// A longer cell is printed in full, but shifts only its own row to the right.
constexpr std::size_t widest_column = 60;
constexpr std::string_view gap = "  ";

/// Escapes control characters, which would break the layout or be obeyed by the terminal.
std::string printable(std::string_view text) {
  std::string shown;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned code = static_cast<unsigned char>(text[at]);
    const bool is_c1 = code == 0xC2 && at + 1 < text.size() && static_cast<unsigned char>(text[at + 1]) < 0xA0;
    if (is_c1) code = static_cast<unsigned char>(text[++at]);
    if (code == '\n' || code == '\r' || code == '\t') {
      shown += code == '\n' ? "\\n" : code == '\r' ? "\\r" : "\\t";
    } else if (is_c1 || code < 0x20 || code == 0x7F) {
      shown += fmt::format("\\u{:04x}", code);
    } else {
      shown.push_back(text[at]);
    }
  }
  return shown;
}

/// Returns the width of the text on a terminal. fmt computes that width but does not expose it, so it is derived from
/// the padding that fmt adds.
std::size_t width_of(std::string_view text) {
  return 2 * text.size() - fmt::formatted_size("{:<{}}", text, text.size());
}

std::vector<std::string> short_names(std::span<const std::string> columns) {
  constexpr std::string_view prefix = "value.";
  const std::set<std::string_view> taken(columns.begin(), columns.end());
  std::vector<std::string> names;
  for (const std::string_view name : columns) {
    const bool shorten = name.starts_with(prefix) && name != prefix && !taken.contains(name.substr(prefix.size()));
    names.emplace_back(shorten ? name.substr(prefix.size()) : name);
  }
  return names;
}

class TableOutput final : public FlatOutput {
 public:
  using FlatOutput::FlatOutput;

 private:
  void print(std::span<const std::string> columns, OutputFile& file) override {
    const std::vector<std::string> names = short_names(columns);
    // Each header cell takes the kind of its column, so that both are aligned to the same side.
    std::vector<FlatCell> header;
    for (const std::string& name : names) {
      header.push_back({FlatCell::Kind::null, name});
      widths_.push_back(width_of(printable(name)));
    }
    for_each_row([&](std::span<const FlatCell> row) {
      for (std::size_t i = 0; i < row.size(); ++i) {
        widths_[i] = std::max(widths_[i], std::min(width_of(printable(row[i].text)), widest_column));
        header[i].kind = std::max(header[i].kind, row[i].kind);
      }
    });

    if (file.has_lines()) file.end_line();
    print_row(header, file);
    for (std::size_t i = 0; i < widths_.size(); ++i) file.line().append(i > 0 ? gap : "").append(widths_[i], '-');
    file.end_line();
    for_each_row([&](std::span<const FlatCell> row) { print_row(row, file); });
  }

  void print_row(std::span<const FlatCell> row, OutputFile& file) const {
    // Spaces are written only before more text, so that no line ends in them.
    std::size_t owed = 0;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string text = printable(row[i].text);
      const std::size_t spare = widths_[i] - std::min(width_of(text), widths_[i]);
      const bool to_right = row[i].kind == FlatCell::Kind::number;
      if (to_right) owed += spare;
      if (!text.empty()) file.line().append(std::exchange(owed, 0), ' ').append(text);
      owed += gap.size() + (to_right ? 0 : spare);
    }
    file.end_line();
  }

  std::vector<std::size_t> widths_;
};

}  // namespace

std::unique_ptr<FileOutput> table_output(OutputFile& file) { return std::make_unique<TableOutput>(file); }

}  // namespace millrace::detail::files
