// A JSON Lines file has one value on each line. A table's values need not hold their keys, so each of its changes is a
// `records:` line without the topic. A `records:` line is an object:
//
//   {"topic":"orders","key":"BRL","time":"2026-04-10T14:23:59.999Z","value":…,"headers":{"trace":"a1"}}
//
// A missing key, time or value is null. `headers` is there only if the record has any; they keep their order, and a
// name may repeat. A header's value is a string, null, or {"base64":"AP8="} if it is not UTF-8.

#include <millrace/codec/text/text.hpp>
#include <millrace/connectors/files/file_output.hpp>

namespace millrace::detail::files {
namespace {

// JSON that is passed through as it came may be pretty-printed. In JSON, a line break can only be white space.
void append_on_one_line(std::string_view json, std::string& out) {
  const std::size_t start = out.size();
  out += json;
  for (const char line_break : {'\n', '\r'}) {
    for (std::size_t at = start; (at = out.find(line_break, at)) != std::string::npos;) out[at] = ' ';
  }
}

void append_header_value(std::optional<std::string_view> value, std::string& out) {
  if (!value) {
    out += "null";
  } else if (is_utf8(*value)) {
    append_quoted(*value, out);
  } else {
    out += R"({"base64":")";
    append_base64(*value, out);
    out += "\"}";
  }
}

// Appends a record's members from "key" onwards, and the closing brace.
void append_record_members(const OutRecord& record, std::string& line) {
  append_on_one_line(record.key.value_or("null"), line += R"("key":)");
  if (record.time) {
    line += R"(,"time":")";
    append_time(*record.time, line);
    line += R"(","value":)";
  } else {
    line += R"(,"time":null,"value":)";
  }
  append_on_one_line(record.value.value_or("null"), line);
  for (const Header& header : record.headers) {
    line += &header == record.headers.data() ? R"(,"headers":{)" : ",";
    append_quoted(header.name, line);
    line.push_back(':');
    append_header_value(header.value, line);
  }
  line += record.headers.empty() ? "}" : "}}";
}

// Writes JSON Lines if `form` is `Form::line`, and `records:` lines if it is `Form::json`.
class JsonOutput final : public FileOutput {
 public:
  // `opening` is the text that comes before the "key" member of a whole record.
  JsonOutput(OutputFile& file, Form form, std::string opening)
      : file_(file), form_(form), opening_(std::move(opening)) {}

  [[nodiscard]] Traits traits() const override { return {.key_form = form_, .value_form = form_}; }

  void write(const OutRecord& record) override {
    if (form_ == Form::json || record.is_row) {
      append_record_members(record, file_.line() += opening_);
    } else {
      append_on_one_line(record.value.value_or(record.tombstone_json), file_.line());
    }
    file_.end_line();
  }

 private:
  OutputFile& file_;
  Form form_;
  std::string opening_;
};

}  // namespace

std::unique_ptr<FileOutput> json_lines_output(OutputFile& file) {
  return std::make_unique<JsonOutput>(file, Form::line, "{");
}

std::unique_ptr<FileOutput> records_output(OutputFile& file, std::string_view topic) {
  std::string opening = R"({"topic":)";
  append_quoted(topic, opening);
  return std::make_unique<JsonOutput>(file, Form::json, opening + ',');
}

}  // namespace millrace::detail::files
