#include <millrace/connectors/files/json_lines_reader.hpp>

#include <fmt/format.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail::files {

JsonLinesReader::JsonLinesReader(InputFile input) : FileReader(std::move(input)) {
  for (const auto& [name, value] : file().spec().folder_columns) {
    append_quoted(name, folder_members_ += folder_members_.empty() ? "{" : "");
    value ? append_quoted(*value, folder_members_ += ':') : void(folder_members_ += ":null");
    folder_members_ += ',';
  }
}

// The folders' members come first, so that an object's own member of the same name replaces one.
void JsonLinesReader::take(std::string_view text) {
  if (!folder_members_.empty() && trimmed(text).starts_with('{')) {
    const std::string_view rest = trimmed(trimmed(text).substr(1));
    const std::size_t kept = folder_members_.size() - (rest.starts_with('}') ? 1 : 0);
    text = memory().keep(folder_members_.substr(0, kept).append(rest));
  }
  add().value = text;
}

Lines::Step JsonLinesReader::parse_next() {
  if (splitter_) return parse_document();
  // An array may be a single line of any length, so it must be noticed before that line is whole.
  if (!started_ && file().spec().format == FileFormat::json && trimmed(lines().ahead()).starts_with('[')) {
    splitter_.emplace(true);
    return Lines::Step::line;
  }
  const Lines::Step step = lines().extend();
  if (step == Lines::Step::too_long) {
    started_ = true;
    add_too_long();
  } else if (step == Lines::Step::line) {
    const std::string_view line = lines().held();
    if (const std::string_view text = trimmed(line); !text.empty()) {
      if (!std::exchange(started_, true) && opens_document(text)) {
        splitter_.emplace(text.front() == '[');
        return step;
      }
      take(line);
    }
    lines().release();
  }
  return step;
}

// A line need not be JSON, because a topic may hold plain text, and a line may also be an array. So unless the file is
// named as JSON, only a line of nothing but opening brackets counts as the start of a document.
bool JsonLinesReader::opens_document(std::string_view first_line) const {
  const bool goes_on = first_line.ends_with(',') || first_line.ends_with('{') || first_line.ends_with('[');
  return first_line.find_first_not_of("[{ \t") == std::string_view::npos ||
         (file().spec().format == FileFormat::json && first_line.starts_with('{') && goes_on);
}

Lines::Step JsonLinesReader::parse_document() try {
  lines().release_to(lines().ahead().data() + splitter_->skip_to_value(lines().ahead()));
  const std::optional<std::string_view> value = splitter_->value(lines().ahead(), lines().at_end());
  if (!value) return lines().at_end() ? Lines::Step::ended : Lines::Step::starved;
  take(*value);
  lines().release_to(std::to_address(value->end()));
  return Lines::Step::line;
} catch (const BadRecord& bad) {
  // There is no telling where the next record starts, so this is not the fault of one record.
  throw Error(fmt::format("{}: {}", line_of(file().name(), lines().number()), bad.what()));
}

}  // namespace millrace::detail::files
