#include <millrace/sql/syntax/tokens.hpp>

#include <algorithm>
#include <cctype>
#include <ranges>
#include <set>

#include <boost/algorithm/hex.hpp>
#include <fmt/format.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/sql/syntax/secrets.hpp>

namespace millrace::detail::sql {
namespace {

constexpr std::string_view no_break_space = "\u00A0";

bool is_name_byte(unsigned char byte) { return std::isalnum(byte) != 0 || byte == '_' || byte == '$' || byte >= 0x80; }

class Lexer {
 public:
  explicit Lexer(const Script& script) : at_{&script} {
    if (script.text.size() > largest_script)
      at_.fail(fmt::format("the script is larger than the limit of {} MiB", largest_script >> 20));
    if (!is_utf8(script.text) || script.text.find('\0') != std::string::npos) {
      const std::string repaired = as_utf8(script.text);
      advance(std::min<std::size_t>(std::ranges::mismatch(script.text, repaired).in1 - script.text.begin(),
                                    script.text.find('\0')));
      at_.fail("the script is not UTF-8 text; save it as UTF-8");
    }
    if (rest().starts_with("\uFEFF")) at_.offset += 3;
  }

  Token next() {
    while (skip_blank()) {
    }
    Token token{.at = at_};
    if (rest().empty()) return token;
    const char first = rest().front();
    if (first == '\'' || first == '`' || first == '"') {
      token.kind = first == '\'' ? Token::Kind::string : Token::Kind::quoted_name;
      token.text = take_quoted();
    } else if ((first == 'x' || first == 'X') && rest().substr(1).starts_with('\'')) {
      take_bytes(token);
    } else if (is_digit(first) || (first == '.' && rest().size() > 1 && is_digit(rest()[1]))) {
      take_number(token);
    } else {
      is_name_byte(first) ? take_word(token) : take_symbol(token);
    }
    const bool is_name = token.kind == Token::Kind::word || token.kind == Token::Kind::quoted_name;
    if (is_name && (token.text.empty() || token.text.size() > longest_name))
      token.at.fail(fmt::format("a name needs from 1 to {} bytes", longest_name));
    return token;
  }

 private:
  [[nodiscard]] std::string_view rest() const { return std::string_view(at_.script->text).substr(at_.offset); }

  std::string_view advance(std::size_t bytes) {
    const std::string_view passed = rest().substr(0, bytes);
    for (const char byte : passed) {
      ++at_.offset;
      if (byte == '\n' || (byte == '\r' && !rest().starts_with('\n'))) {
        ++at_.line;
        at_.column = 1;
      } else if ((byte & 0xC0) != 0x80) {
        ++at_.column;
      }
    }
    return passed;
  }

  bool skip_blank() {
    if (rest().starts_with("/*+")) at_.refuse("a hint");
    if (rest().starts_with("/*")) {
      const std::size_t end = rest().find("*/", 2);
      if (end == std::string_view::npos) at_.fail("this comment is never closed");
      return !advance(end + 2).empty();
    }
    if (rest().starts_with("--")) return !advance(rest().find_first_of("\r\n")).empty();
    if (rest().starts_with(no_break_space)) return !advance(no_break_space.size()).empty();
    return !rest().empty() && is_blank(rest().front()) && !advance(1).empty();
  }

  // A quote within the text is written twice.
  std::string take_quoted() {
    const Position start = at_;
    const char quote = advance(1).front();
    std::string text;
    while (true) {
      const std::size_t end = rest().find(quote);
      if (end == std::string_view::npos) start.fail("this quote is never closed");
      text += advance(end);
      advance(1);
      if (!rest().starts_with(quote)) return text;
      text += advance(1);
    }
  }

  void take_bytes(Token& token) try {
    advance(1);
    token.kind = Token::Kind::bytes;
    token.text = boost::algorithm::unhex(take_quoted());
  } catch (const boost::algorithm::hex_decode_error&) {
    token.at.fail("bytes are written as pairs of hexadecimal digits");
  }

  void take_number(Token& token) {
    const auto take_digits = [&] {
      token.text += advance(std::ranges::find_if_not(rest(), is_digit) - rest().begin());
    };
    token.kind = Token::Kind::number;
    take_digits();
    if (rest().starts_with('.')) token.text += advance(1);
    take_digits();
    if (rest().starts_with('e') || rest().starts_with('E')) {
      token.text += advance(1);
      if (rest().starts_with('-') || rest().starts_with('+')) token.text += advance(1);
      if (rest().empty() || !is_digit(rest().front())) token.at.fail("this number's exponent has no digits");
      take_digits();
    }
    if (!rest().empty() && std::isalpha(static_cast<unsigned char>(rest().front())) != 0)
      token.at.fail("a name that starts with a digit needs `backticks`, and text needs 'quotes'");
  }

  void take_word(Token& token) {
    for (const std::string_view quote : {"\u2018", "\u2019", "\u201C", "\u201D"}) {
      if (rest().starts_with(quote)) at_.fail("this is a typographic quote; write 'text' or `name`");
    }
    std::size_t size = 0;
    while (size < rest().size() && is_name_byte(rest()[size]) && !rest().substr(size).starts_with(no_break_space))
      ++size;
    token.kind = Token::Kind::word;
    token.text = advance(size);
    token.keyword = upper_case(token.text);
  }

  void take_symbol(Token& token) {
    const auto is_next = [&](std::string_view symbol) { return rest().starts_with(symbol); };
    token.kind = Token::Kind::symbol;
    token.keyword = token.text =
        advance(std::ranges::any_of(std::array{"<=", ">=", "<>", "!=", "||", "=>"}, is_next) ? 2 : 1);
  }

  Position at_;
};

// These words may follow a name or start an expression, so they cannot be names without backticks.
bool is_reserved(const std::string& keyword) {
  static const std::set<std::string_view> reserved{
      "ALL",     "AND",    "AS",        "BETWEEN", "BY",   "CASE",  "CROSS", "DEFINE", "DISTINCT", "ELSE",
      "END",     "EXCEPT", "FALSE",     "FETCH",   "FOR",  "FROM",  "FULL",  "GROUP",  "HAVING",   "IN",
      "INNER",   "INSERT", "INTERSECT", "INTO",    "IS",   "JOIN",  "LEFT",  "LIKE",   "LIMIT",    "MATCH_RECOGNIZE",
      "NATURAL", "NOT",    "NULL",      "OFFSET",  "ON",   "OR",    "ORDER", "OVER",   "PATTERN",  "QUALIFY",
      "RIGHT",   "SELECT", "TABLE",     "THEN",    "TRUE", "UNION", "USING", "WHEN",   "WHERE",    "WINDOW",
      "WITH"};
  return reserved.contains(keyword);
}

}  // namespace

Tokens::Tokens(const Script& script) {
  Lexer lexer(script);
  while (tokens_.emplace_back(lexer.next()).kind != Token::Kind::end) {
  }
}

const Token& Tokens::take() {
  const Token& token = peek();
  ++next_;
  return token;
}

bool Tokens::is_at(std::string_view phrase) const {
  std::size_t ahead = 0;
  return std::ranges::all_of(std::views::split(phrase, ' '),
                             [&](const auto& word) { return std::ranges::equal(peek(ahead++).keyword, word); });
}

bool Tokens::accept(std::string_view phrase) {
  if (!is_at(phrase)) return false;
  next_ += std::ranges::count(phrase, ' ') + 1;
  return true;
}

void Tokens::expect(std::string_view phrase) {
  for (const auto part : std::views::split(phrase, ' ')) {
    const std::string word(part.begin(), part.end());
    if (!accept(word)) unexpected(std::isalpha(word.front()) != 0 ? word : "'" + word + "'");
  }
}

void Tokens::refuse_any(std::initializer_list<std::string_view> phrases, std::string_view instead) const {
  for (const std::string_view phrase : phrases) {
    if (is_at(phrase)) position().refuse(phrase, instead);
  }
}

bool Tokens::is_at_name() const {
  if (is_at("EMIT CHANGES") || is_at("EMIT FINAL")) return false;
  return peek().kind == Token::Kind::quoted_name || (peek().kind == Token::Kind::word && !is_reserved(peek().keyword));
}

Name Tokens::name(std::string_view what) {
  if (!is_at_name()) unexpected(what);
  const Token& token = take();
  return {token.text, token.at};
}

Name Tokens::string(std::string_view what) {
  if (peek().kind != Token::Kind::string) unexpected(what);
  const Token& token = take();
  return {token.text, token.at};
}

int Tokens::count() {
  if (peek().kind != Token::Kind::number || peek().text.size() > 9 || !std::ranges::all_of(peek().text, is_digit))
    unexpected("a whole number of at most nine digits");
  return std::stoi(take().text);
}

std::vector<Name> Tokens::names() {
  std::vector<Name> all;
  expect("(");
  do {
    all.push_back(name());
  } while (accept(","));
  expect(")");
  return all;
}

void Tokens::unexpected(std::string_view expected) const {
  const Token& found = peek();
  const bool needs_quotes = is_reserved(found.keyword) && expected.find("name") != std::string_view::npos;
  const std::string& script = found.at.script->text;
  const std::size_t length = found.text.size() + 1;
  const bool has_secret =
      without_secrets(script).compare(found.at.offset, length, script, found.at.offset, length) != 0;
  const std::string shown = has_secret ? "text that may be a secret" : excerpt(found.text);
  position().fail(fmt::format("expected {}, found {}{}", expected,
                              found.kind == Token::Kind::end ? "the end of the text" : shown,
                              needs_quotes ? ", which needs `backticks` to be a name" : ""));
}

Tokens::Nesting::Nesting(Tokens& tokens) : tokens_(tokens) {
  if (tokens.depth_ == deepest_nesting)
    tokens.position().fail(fmt::format("the text is nested deeper than the limit of {}", deepest_nesting));
  ++tokens.depth_;
}

}  // namespace millrace::detail::sql
