#include <millrace/codec/json/json_scanner.hpp>

#include <fmt/format.h>

#include <millrace/codec/json/bare_words.hpp>

namespace millrace::detail {
namespace {

/// Checks a token against JSON's grammar for numbers, which does not limit their size. It needs no bounds checks,
/// because the byte after a token is never part of a number.
bool is_number(std::string_view token) {
  const char* at = token.data();
  const auto digits = [&] {
    const char* start = at;
    while (is_digit(*at)) ++at;
    return at != start;
  };
  if (*at == '-') ++at;
  if (*at == '0') {
    ++at;
  } else if (!digits()) {
    return false;
  }
  if (*at == '.') {
    ++at;
    if (!digits()) return false;
  }
  if (*at == 'e' || *at == 'E') {
    ++at;
    if (*at == '+' || *at == '-') ++at;
    if (!digits()) return false;
  }
  return at == token.data() + token.size();
}

std::string_view cause_of(simdjson::error_code error) {
  switch (error) {
    case simdjson::EMPTY:
      return "it is empty";
    case simdjson::UTF8_ERROR:
      return "it is not UTF-8; for a file in another encoding, pass --encoding, as in --encoding windows-1252";
    case simdjson::UNCLOSED_STRING:
      return "a string has no closing quote";
    case simdjson::UNESCAPED_CHARS:
      return "a string holds a tab, a line break or another control character that is not escaped";
    case simdjson::STRING_ERROR:
      return "a string holds a wrong escape, or half of a surrogate pair";
    case simdjson::TAPE_ERROR:
    case simdjson::INCOMPLETE_ARRAY_OR_OBJECT:
      return "a comma, a colon, a quote or a bracket is missing or out of place";
    default:
      return simdjson::error_message(error);
  }
}

}  // namespace

JsonScanner::Lease::Lease() : scanner(free_scanner()) { scanner.in_use_ = true; }

JsonScanner& JsonScanner::free_scanner() {
  thread_local JsonScanner outermost;
  JsonScanner* scanner = &outermost;
  for (int scans = 0; scanner->in_use_; scanner = scanner->inner_.get()) {
    if (++scans > max_nesting) throw_too_deep();
    if (!scanner->inner_) scanner->inner_ = std::make_unique<JsonScanner>();
  }
  return *scanner;
}

bool JsonScanner::is_valid(std::string_view token) {
  return is_number(token) || token == "null" || token == "true" || token == "false" || token == "{" || token == "[";
}

simdjson::padded_string_view JsonScanner::bracketed(std::string_view text) {
  const std::size_t size = text.size() + 2;
  if (padded_.size() < size + simdjson::SIMDJSON_PADDING) padded_.resize(size + simdjson::SIMDJSON_PADDING);
  padded_[0] = '[';
  text.copy(&padded_[1], text.size());
  padded_[size - 1] = ']';
  // On-Demand reads this byte as a token if the text leaves brackets open.
  padded_[size] = '\0';
  has_escapes_ = text.find('\\') != std::string_view::npos;
  depth_ = 0;
  return simdjson::padded_string_view(padded_.data(), size, padded_.size());
}

std::string_view JsonScanner::unescape(std::string_view content) {
  if (content.find('\\') == std::string_view::npos) return content;
  // The parser's own buffer has room to unescape each string only once, but the object of a variant is read twice.
  if (unescaped_.size() < padded_.size()) unescaped_.resize(padded_.size());
  auto* to = reinterpret_cast<std::uint8_t*>(unescaped_.data());
  const simdjson::ondemand::raw_json_string escaped(reinterpret_cast<const std::uint8_t*>(content.data()));
  check(parser_.unescape(escaped, to).get(content));
  return content;
}

void JsonScanner::skip_container(Value& value) {
  if (first_char(value) == '[') {
    for_each_element(value, [this](std::size_t, Value& element) { skip(element); });
  } else {
    Object members = object(value);
    for_each_member(members, [this](std::string_view, Value& member) { skip(member); });
  }
}

void JsonScanner::throw_syntax(simdjson::error_code error) {
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  throw BadRecord(fmt::format("not valid JSON: {}", cause_of(error)));
}

void JsonScanner::throw_bad_token(std::string_view token) {
  if (token.empty() || token.find_first_of("]},:") == 0) throw BadRecord("not valid JSON: a value is missing");
  if (non_finite_named(token)) throw_bare_word(token);
  throw BadRecord(fmt::format("not valid JSON: {} is not a value", excerpt(token)));
}

void JsonScanner::throw_trailing_content() { throw BadRecord("not valid JSON: more follows the end of the value"); }

void JsonScanner::throw_too_deep() {
  throw BadRecord(fmt::format("the record is nested deeper than the limit of {} levels", max_nesting));
}

}  // namespace millrace::detail
