#include <millrace/connectors/files/records_reader.hpp>

#include <fmt/format.h>
#include <simdjson.h>

#include <millrace/codec/text/epoch_number.hpp>
#include <millrace/codec/text/text.hpp>
#include <millrace/codec/text/text_rules.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail::files {
namespace {

namespace json = simdjson::ondemand;
static_assert(Lines::padding >= simdjson::SIMDJSON_PADDING);

/// The members of a line, not yet parsed. Each is JSON text, or nothing if the member is null or absent.
struct Members {
  std::optional<std::string_view> topic;
  std::optional<std::string_view> key;
  std::optional<std::string_view> value;
  std::optional<std::string_view> time;
  std::optional<std::string_view> partition;
  std::optional<std::string_view> headers;
  bool has_value = false;
};

std::optional<std::string_view> text_of(json::value value) {
  const std::string_view text = trimmed(value.raw_json().value());
  return text == "null" ? std::nullopt : std::optional(text);
}

}  // namespace

/// Its calls throw `BadRecord` or `simdjson_error`. Every text that they are given lies within a line, so the padding
/// that simdjson needs follows it.
class RecordsReader::Parser {
 public:
  explicit Parser(const TextRules* rules) : rules_(rules_or_default(rules)) {}

  Members members(std::string_view line) {
    json::document document = iterate(line);
    if (document.type() != json::json_type::object) throw BadRecord("a records: line must be a JSON object");
    Members found;
    for (json::field field : document.get_object()) {
      const std::string_view name = field.unescaped_key();
      const std::optional<std::string_view> text = text_of(field.value());
      if (name == "topic") found.topic = text;
      if (name == "key") found.key = text;
      if (name == "value") found.value = text;
      if (name == "time") found.time = text;
      if (name == "partition") found.partition = text;
      if (name == "headers") found.headers = text;
      found.has_value |= name == "value";
    }
    if (!document.at_end()) throw BadRecord("more follows the object; each record needs a line of its own");
    return found;
  }

  /// The result is valid until the next call.
  std::string_view string(std::string_view field, std::string_view text) {
    if (!text.starts_with('"')) throw BadRecord(std::string(field), "it must be a string");
    if (text.find('\\') == std::string_view::npos) return text.substr(1, text.size() - 2);
    return iterate(text).get_string();
  }

  Time time(std::string_view text) {
    // A `--time-format` pattern applies only to times that are written as text, here or in the value.
    const bool numbers_have_rule = rules_.options().time_format.starts_with("epoch-");
    try {
      if (text.starts_with('"')) return rules_.time(string("time", text));
      return (numbers_have_rule ? rules_ : rules_or_default(nullptr)).time(text, largest_count_in_json, nullptr);
    } catch (const BadRecord& bad) {
      throw BadRecord("time", bad.cause());
    }
  }

  std::span<const Header> headers(std::string_view text, BatchMemory& memory) {
    if (!text.starts_with('{')) throw BadRecord("headers", R"(it must be an object, such as {"trace":"a1"})");
    headers_.clear();
    json::document document = iterate(text);
    for (json::field field : document.get_object()) {
      const std::string_view name = memory.keep(field.unescaped_key().value());
      headers_.push_back({name, header_value(field.value(), memory)});
    }
    return memory.keep<Header>(headers_);
  }

 private:
  json::document iterate(std::string_view text) {
    return parser_.iterate(text.data(), text.size(), text.size() + Lines::padding);
  }

  std::optional<std::string_view> header_value(json::value value, BatchMemory& memory) {
    if (value.type() == json::json_type::string) return memory.keep(value.get_string().value());
    if (value.is_scalar()) return text_of(value);
    std::string_view base64;
    if (value["base64"].get(base64) != simdjson::SUCCESS) {
      throw BadRecord("headers", R"(a header's value must be a string, null, or bytes as {"base64":"AP8="})");
    }
    try {
      read_base64(base64, bytes_);
    } catch (const BadRecord& bad) {
      throw BadRecord("headers", bad.cause());
    }
    return memory.keep(bytes_);
  }

  const TextRules& rules_;
  json::parser parser_;
  std::vector<Header> headers_;
  std::string bytes_;
};

RecordsReader::RecordsReader(InputFile file, const TextRules* rules)
    : JsonLinesReader(std::move(file)), parser_(std::make_unique<Parser>(rules)) {}

RecordsReader::~RecordsReader() = default;

bool RecordsReader::read_own_line(std::string_view line, RawRecord& record) {
  const Members members = parser_->members(line);
  if (!members.has_value) {
    throw BadRecord("a records: line needs a \"value\"; if each line is a value itself, read the file as jsonl:");
  }
  const std::string& own = file().spec().topic;
  if (const std::string_view topic = members.topic ? parser_->string("topic", *members.topic) : own; topic != own) {
    if (!other_topic_) other_topic_ = topic;
    return false;
  }
  if (members.partition) partition_ = read_partition(*members.partition);
  if (members.time) record.timestamp = parser_->time(*members.time);
  if (members.headers) record.headers = parser_->headers(*members.headers, memory());
  record.key = members.key;
  record.value = members.value;
  return true;
}

void RecordsReader::take(std::string_view line) {
  partition_.reset();
  if (!std::exchange(has_line_, true)) dump_ = TopicDump::starting_with(line);
  // The console consumer ends with this line on standard error, which often lands in the same file.
  if (dump_ && line.starts_with("Processed a total of ") && line.ends_with(" messages")) return;
  try {
    RawRecord read(0);
    if (dump_) {
      partition_ = dump_->read(line, read, memory());
    } else if (!read_own_line(line, read)) {
      return;
    }
    if (one_partition_ && partition_ > 0) {
      throw BadRecord("partition",
                      "the first line of this pipe named none, so it is read as one; name a partition on the first "
                      "line too, or save the lines to a file");
    }
    RawRecord& record = add();
    record.key = read.key;
    record.value = read.value;
    record.timestamp = read.timestamp;
    record.headers = read.headers;
  } catch (const BadRecord& bad) {
    add_damage(line, bad.what());
  } catch (const simdjson::simdjson_error& error) {
    add_damage(line, fmt::format("the line is not valid JSON: {}", simdjson::error_message(error.error())));
  }
}

}  // namespace millrace::detail::files
