#include <millrace/connectors/files/json_lines_reader.hpp>

#include <fmt/format.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail::files {

Lines::Step JsonLinesReader::parse_next() {
  const Lines::Step step = lines().extend();
  if (step == Lines::Step::too_long) {
    if (!std::exchange(started_, true)) refuse_document(trimmed(lines().ahead()).substr(0, 2));
    add_too_long();
  } else if (step == Lines::Step::line) {
    const std::string_view line = lines().held();
    if (const std::string_view text = trimmed(line); !text.empty()) {
      if (!std::exchange(started_, true)) refuse_document(text);
      take(line);
    }
    lines().release();
  }
  return step;
}

// A line need not be JSON, because a topic may hold plain text, and a line may also be an array. So unless the file's
// name ends in `.json`, only a line of nothing but opening brackets counts as the start of a document.
void JsonLinesReader::refuse_document(std::string_view first_line) const {
  const bool named_json = format_ == FileFormat::json;
  const bool only_opens = first_line.find_first_not_of("[{ \t") == std::string_view::npos;
  if (first_line.starts_with('[') && (named_json || only_opens)) {
    throw Error(fmt::format("{} is a JSON array, not one record on each line; convert it with `jq -c '.[]'`{}",
                            file().name(),
                            only_opens ? "" : ", or put jsonl: before its name if each line is a record"));
  }
  const bool goes_on = first_line.ends_with(',') || first_line.ends_with('{') || first_line.ends_with('[');
  if (first_line.starts_with('{') && (only_opens || (named_json && goes_on))) {
    throw Error(fmt::format("{} is pretty-printed JSON, not one record on each line; convert it with `jq -c .`",
                            file().name()));
  }
}

}  // namespace millrace::detail::files
