#include <millrace/connectors/files/json_splitter.hpp>

#include <fmt/format.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail::files {

std::size_t JsonSplitter::skip_to_value(std::string_view text) {
  std::size_t at = 0;
  for (; scanned_ == 0 && at < text.size(); ++at) {
    if ((text[at] == '[' && expects_ == Expects::opening) || (text[at] == ',' && expects_ == Expects::comma)) {
      expects_ = Expects::value;
    } else if (text[at] == ']' && is_array_ && expects_ != Expects::nothing) {
      expects_ = Expects::nothing;
    } else if (!is_blank(text[at]) && (is_array_ || text[at] != ',')) {
      break;
    }
  }
  return at;
}

std::optional<std::string_view> JsonSplitter::value(std::string_view text, bool is_last) {
  if (text.empty() && (!is_last || !is_array_ || expects_ == Expects::nothing)) return std::nullopt;
  if (text.empty()) throw BadRecord("the file is cut short, as its array is never closed");
  if (expects_ == Expects::nothing)
    throw BadRecord("more follows the end of the array. If each line is a record, put jsonl: before the file's name");
  if (expects_ == Expects::comma) throw BadRecord(fmt::format("a comma is missing before {}", excerpt(text)));
  if (text[0] == ',' || text[0] == ']' || text[0] == '}')
    throw BadRecord(fmt::format("a record is missing before {}", excerpt(text)));

  const std::optional<std::size_t> size = scan(text);
  if (size.value_or(text.size()) > max_record_bytes) {
    throw BadRecord(
        fmt::format("the record that starts here does not end within the limit of {} MiB. If it is an object "
                    "around the records, take them out with `jq -c '.NAME[]'`",
                    max_record_bytes >> 20));
  }
  if (!size && is_last)
    throw BadRecord("the record that starts here never ends; the file is cut short, or lacks a quote or a bracket");
  if (!size) return std::nullopt;
  scanned_ = 0;
  if (is_array_) expects_ = Expects::comma;
  return text.substr(0, *size);
}

std::optional<std::size_t> JsonSplitter::scan(std::string_view text) {
  std::size_t at = scanned_;
  for (; at < text.size(); ++at) {
    const char byte = text[at];
    if (in_string_) {
      if (byte == '\\') ++at;
      in_string_ = byte != '"';
    } else if (byte == '"') {
      in_string_ = true;
    } else if (byte == '{' || byte == '[') {
      ++depth_;
    } else if (depth_ == 0 && (byte == '}' || byte == ']' || byte == ',' || is_blank(byte))) {
      return at;
    } else if ((byte == '}' || byte == ']') && --depth_ == 0) {
      return at + 1;
    }
  }
  scanned_ = at;
  return std::nullopt;
}

}  // namespace millrace::detail::files
