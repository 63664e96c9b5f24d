#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <millrace/sql/syntax/position.hpp>

namespace millrace::detail::sql {

/// A script that is larger or more deeply nested than these limits is refused.
inline constexpr std::size_t largest_script = std::size_t{1} << 20;
inline constexpr int deepest_nesting = 100;
inline constexpr std::size_t longest_name = 256;

struct Token {
  enum class Kind { word, quoted_name, string, bytes, number, symbol, end };

  Kind kind = Kind::end;
  /// Quotes have been removed from it.
  std::string text;
  /// A word in upper case, or a symbol. It is empty for other tokens.
  std::string keyword;
  Position at;
};

/// The tokens of a script, and the parser's place among them. The members throw `SetupError`.
class Tokens {
 public:
  explicit Tokens(const Script& script);

  [[nodiscard]] const Token& peek(std::size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }
  [[nodiscard]] Position position() const { return peek().at; }
  const Token& take();

  /// These take keywords or symbols that are separated by spaces, such as `GROUP BY`.
  [[nodiscard]] bool is_at(std::string_view phrase) const;
  bool accept(std::string_view phrase);
  void expect(std::string_view phrase);
  /// Refuses the first of these phrases that comes next as not supported.
  void refuse_any(std::initializer_list<std::string_view> phrases, std::string_view instead = {}) const;

  /// Whether the next token is a quoted name, or a word that is not reserved.
  [[nodiscard]] bool is_at_name() const;
  Name name(std::string_view what = "a name");
  Name string(std::string_view what);
  /// Takes a whole number of at most nine digits.
  int count();
  /// Takes names that are separated by commas, in parentheses.
  std::vector<Name> names();

  [[noreturn]] void unexpected(std::string_view expected) const;

  /// Counts one level of nesting for as long as it lives.
  class Nesting {
   public:
    explicit Nesting(Tokens& tokens);
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --tokens_.depth_; }

   private:
    Tokens& tokens_;
  };

 private:
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  int depth_ = 0;
};

}  // namespace millrace::detail::sql
