#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <simdjson.h>

#include <millrace/codec/faults.hpp>
#include <millrace/codec/json/non_finite.hpp>
#include <millrace/codec/text/text.hpp>

namespace millrace::detail {

/// simdjson's On-Demand parser validates only the values that it is asked for. This wrapper walks the whole text, so
/// that whether a record is bad does not depend on which fields a program declares. It is meant for the readers in this
/// folder. All its functions throw `BadRecord` for invalid JSON.
class JsonScanner {
 public:
  using Value = simdjson::ondemand::value;
  using Object = simdjson::ondemand::object;

  /// Calls `read(scanner, root)` with a scanner that belongs to this thread. `read` must consume the whole root value.
  /// Scans can be nested, because a user's decoder may parse JSON too.
  template <class Read>
  static void scan(std::string_view text, const Read& read) {
    check_size(text);
    const Lease lease;
    try {
      lease.scanner.scan_root(text, read);
    } catch (const TooDeep&) {
      throw_too_deep();
    }
  }

  [[nodiscard, gnu::always_inline]] static char first_char(Value& value) { return *value.raw_json_token().data(); }

  /// Returns a scalar as it was written, or the bracket that opens an array or an object. The scalar is validated,
  /// except for the escapes in a string.
  [[nodiscard]] static std::string_view token(Value& value) {
    const std::string_view token = unchecked_token(value);
    if (*token.data() != '"' && !is_valid(token)) throw_bad_token(token);
    return token;
  }

  /// Returns true if the token is a number, `true`, `false`, `null` or an opening bracket. The byte after the token is
  /// read too, and must not be one that could continue it.
  [[nodiscard]] static bool is_valid(std::string_view token);

  /// The fast path for integers. Returns false for anything but an optional minus and up to 18 digits.
  [[nodiscard, gnu::always_inline]] static bool read_short_integer(Value& value, std::int64_t& into) {
    std::string_view digits = unchecked_token(value);
    const bool negative = digits.starts_with('-');
    if (negative) digits.remove_prefix(1);
    if (digits.empty() || digits.size() > 18 || (digits.size() > 1 && digits[0] == '0')) return false;
    std::int64_t magnitude = 0;
    for (const char digit : digits) {
      if (!is_digit(digit)) return false;
      magnitude = magnitude * 10 + (digit - '0');
    }
    into = negative ? -magnitude : magnitude;
    return true;
  }

  /// Returns the unescaped content of a string. The view is valid until the next call of `content` or
  /// `for_each_member`.
  [[nodiscard, gnu::always_inline]] std::string_view content(Value& value) {
    const std::string_view token = unchecked_token(value);
    pass_string(value);
    return unescaped({token.data() + 1, token.size() - 2});
  }

  [[nodiscard, gnu::always_inline]] static Object object(Value& value) {
    Object object;
    check(value.get_object().get(object));
    return object;
  }

  /// Calls `visit(name, value)` for each member. `visit` must consume the whole value. The name is valid for as long as
  /// a result of `content` would be.
  template <class Visit>
  [[gnu::always_inline]] void for_each_member(Object& object, const Visit& visit) {
    enter();
    simdjson::ondemand::object_iterator at;
    check(object.begin().get(at));
    for (const simdjson::ondemand::object_iterator end; at != end; ++at) {
      simdjson::ondemand::field field;
      check((*at).get(field));
      const std::string_view name = field.escaped_key();
      const std::string_view plain_name = unescaped(name);
      try {
        visit(plain_name, field.value());
      } catch (const BadRecord& fault) {
        throw_within(unescaped(name), fault);
      }
    }
    --depth_;
  }

  /// Calls `visit(index, value)` for each element, and returns their number. `visit` must consume the whole value.
  template <class Visit>
  std::size_t for_each_element(Value& array, const Visit& visit) {
    enter();
    std::size_t count = 0;
    for (simdjson::simdjson_result<Value> next : array.get_array()) {
      check(next.error());
      try {
        visit(count, next.value_unsafe());
      } catch (const BadRecord& fault) {
        throw_within(count, fault);
      }
      ++count;
    }
    --depth_;
    return count;
  }

  /// Validates and consumes a value that is not needed. Python's bare `NaN` and infinities pass too.
  [[gnu::always_inline]] void skip(Value& value) {
    const char first = first_char(value);
    if (first == '"') {
      if (has_escapes_) std::ignore = content(value);
      pass_string(value);
    } else if (first == '{' || first == '[') {
      skip_container(value);
    } else if (const std::string_view word = unchecked_token(value); !is_valid(word) && !non_finite_named(word)) {
      throw_bad_token(word);
    }
  }

  /// Returns `max_fields` slots in which a reader can remember the field that it last found at each position of an
  /// object. Two layouts may get the same slots, so their contents are only guesses.
  [[nodiscard]] std::uint8_t* guesses_for(const Layout& layout) {
    return guesses_[reinterpret_cast<std::uintptr_t>(&layout) / sizeof(Layout) % guesses_.size()].data();
  }

  [[gnu::always_inline]] static void check(simdjson::error_code error) {
    if (error != simdjson::SUCCESS) throw_syntax(error);
  }

 private:
  /// This is not a `BadRecord`, so that the error does not collect a path of 128 steps as the stack unwinds.
  struct TooDeep {};

  /// Borrows the first of this thread's scanners that is not in use.
  struct Lease {
    Lease();
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() { scanner.in_use_ = false; }

    JsonScanner& scanner;
  };

  /// The text is wrapped in an array and read as its only element, because On-Demand has a different interface for a
  /// root value.
  template <class Read>
  void scan_root(std::string_view text, const Read& read) {
    simdjson::ondemand::document document;
    check(parser_.iterate(bracketed(text)).get(document));
    bool has_root = false;
    for (simdjson::simdjson_result<Value> root : document.get_array()) {
      if (has_root) throw_trailing_content();
      check(root.error());
      read(*this, root.value_unsafe());
      has_root = true;
    }
    if (!document.at_end()) throw_trailing_content();
    if (!has_root) throw_syntax(simdjson::EMPTY);
  }

  [[gnu::always_inline]] static std::string_view unchecked_token(Value& value) {
    std::string_view token = value.raw_json_token();
    while (token.size() > 1 && is_blank(token.back())) token.remove_suffix(1);
    return token;
  }

  /// Consumes a string explicitly. When On-Demand skips a string that is followed by a colon, it takes the string for a
  /// name and skips the next value too.
  [[gnu::always_inline]] static void pass_string(Value& value) { std::ignore = value.get_raw_json_string(); }

  std::string_view unescaped(std::string_view content) { return has_escapes_ ? unescape(content) : content; }

  void enter() {
    if (++depth_ > max_nesting) throw TooDeep();
  }

  static JsonScanner& free_scanner();
  simdjson::padded_string_view bracketed(std::string_view text);
  std::string_view unescape(std::string_view content);
  void skip_container(Value& value);

  [[noreturn, gnu::cold]] static void throw_syntax(simdjson::error_code error);
  [[noreturn, gnu::cold]] static void throw_bad_token(std::string_view token);
  [[noreturn, gnu::cold]] static void throw_trailing_content();
  [[noreturn, gnu::cold]] static void throw_too_deep();

  simdjson::ondemand::parser parser_;
  std::string padded_;
  std::string unescaped_;
  std::array<std::array<std::uint8_t, max_fields>, 128> guesses_{};
  bool has_escapes_ = false;
  int depth_ = 0;
  bool in_use_ = false;
  /// The scanner for a scan that is nested in this one.
  std::unique_ptr<JsonScanner> inner_;
};

}  // namespace millrace::detail
