#pragma once

#include <string>
#include <string_view>

#include <millrace/codec/events/logical_types.hpp>
#include <millrace/codec/reflect/descriptor.hpp>
#include <millrace/codec/text/columns.hpp>
#include <millrace/connectors/schema_registry/avro/schema.hpp>
#include <millrace/core/error.hpp>

// Avro's binary encoding. Numbers and lengths are zigzag varints, as written by `wire::append_signed`.
namespace millrace::detail::avro {

/// The bytes end before the value does.
class CutShort : public BadRecord {
 public:
  CutShort() : BadRecord("it is cut short, or a length in it is wrong") {}
};

/// Avro bytes come from outside, and their lengths and counts cannot be trusted. This class reads values with every
/// bound checked, and throws `BadRecord`. It allocates nothing. A value may take no bytes at all, so the class also
/// limits the number of values in proportion to the input's size.
class Input {
 public:
  explicit Input(std::string_view bytes, const TextRules* rules = nullptr)
      : rules_(rules), rest_(bytes), values_left_(8 * bytes.size() + 65'536) {}

  /// The rules for reading a time that has no unit, or null for the defaults.
  [[nodiscard]] const TextRules* rules() const { return rules_; }

  /// Counts one level of nesting for as long as it lives, and throws `BadRecord` beyond `max_nesting`.
  class Level {
   public:
    explicit Level(Input& in) : in_(in) {
      if (++in.depth_ > max_nesting) too_deep();
      in.count_value();
    }
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { --in_.depth_; }

   private:
    Input& in_;
  };

  [[nodiscard]] std::string_view rest() const { return rest_; }
  void require_end() const {
    if (!rest_.empty()) left_over();
  }

  [[gnu::always_inline]] std::int64_t number() {
    if (rest_.empty() || static_cast<std::uint8_t>(rest_.front()) >= 0x80) return long_number();
    const std::int64_t zigzag = static_cast<std::uint8_t>(rest_.front());
    rest_.remove_prefix(1);
    return (zigzag >> 1) ^ -(zigzag & 1);
  }

  [[gnu::always_inline]] std::string_view take(std::uint64_t size) {
    if (size > rest_.size()) cut_short();
    const std::string_view taken(rest_.begin(), rest_.begin() + size);
    rest_.remove_prefix(size);
    return taken;
  }

  [[gnu::always_inline]] std::string_view bytes() { return take(number()); }
  /// Reads the content of a `string`, `bytes` or `fixed`.
  std::string_view bytes(const Node& node) { return node.kind == Node::Kind::fixed ? take(node.size) : bytes(); }
  bool boolean();

  template <class Real>
  Real real() {
    Real value;
    take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  /// Reads the index of a union's branch or of an enum's symbol.
  [[gnu::always_inline]] std::size_t index(std::size_t count) {
    const std::int64_t found = number();
    if (static_cast<std::uint64_t>(found) >= count) no_such_index(found, count);
    return found;
  }

  /// Calls `each` with 0, 1, ... for the items of an array or a map, and returns the number of items.
  template <class Each>
  std::size_t items(const Each& each) {
    const Level level(*this);
    std::size_t done = 0;
    while (const std::int64_t count = number()) {
      if (count < 0) number();  // The block's size.
      for (std::uint64_t left = count < 0 ? 0 - static_cast<std::uint64_t>(count) : count; left > 0; --left) {
        count_value();
        each(done++);
      }
    }
    return done;
  }

  void count_value(std::size_t count = 1) {
    if (values_left_ < count) too_many();
    values_left_ -= count;
  }

  [[gnu::always_inline]] void skip(const Node& node) {
    if (node.kind == Node::Kind::string) return void(bytes());
    if (node.kind == Node::Kind::int64 || node.kind == Node::Kind::int32) return void(number());
    node.kind == Node::Kind::record ? skip_record(node) : skip_other(node);
  }

 private:
  std::int64_t long_number();
  void skip_record(const Node& record);
  void skip_other(const Node& node);
  [[noreturn]] void left_over() const;
  [[noreturn]] static void cut_short();
  [[noreturn]] static void too_many();
  [[noreturn]] static void too_deep();
  [[noreturn]] static void no_such_index(std::int64_t found, std::size_t count);

  const TextRules* rules_;
  std::string_view rest_;
  std::size_t values_left_;
  int depth_ = 0;
};

void append_text(std::string_view bytes, std::string& out);

template <class Real>
void append_real(Real value, std::string& out) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

/// Appends a decimal. This is the inverse of `digits_in`. Throws `BadRecord` if the digits do not fit.
void append_decimal(const Node& node, Int128 digits, std::string& out);

/// One tick of a date or a timestamp lasts `seconds_of(time) / time.ticks_per_second` seconds.
[[nodiscard]] inline std::int64_t seconds_of(const Node& time) {
  return time.logical == Node::Logical::date ? 86'400 : 1;
}

}  // namespace millrace::detail::avro
