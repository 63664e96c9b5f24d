#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <millrace/codec/json/number.hpp>

namespace millrace {
namespace detail {
class JsonEditor;
}

/// Holds any JSON value, for data whose structure is not known at compile time. It keeps the order of an object's
/// members and the exact text of each number, so a value is written as it was read, apart from white space.
class Json {
 public:
  enum class Kind : std::uint8_t { null, boolean, number, string, array, object };

  Json() = default;
  Json(std::nullptr_t) {}
  Json(std::same_as<bool> auto value) : kind_(Kind::boolean), text_(value ? "true" : "false") {}
  template <std::integral Integer>
    requires(!std::same_as<Integer, bool>)
  Json(Integer value) : kind_(Kind::number), text_(std::to_string(value)) {}
  /// JSON has no NaN or infinities, so they become the strings `NaN`, `Infinity` and `-Infinity`. `as_double` reads
  /// those strings back.
  Json(double value);
  Json(const Number& value);
  Json(std::string value) : kind_(Kind::string), text_(std::move(value)) {}
  Json(std::string_view value) : Json(std::string(value)) {}
  Json(const char* value) : Json(std::string(value)) {}

  [[nodiscard]] static Json array(std::vector<Json> elements = {});
  [[nodiscard]] static Json object(std::initializer_list<std::pair<std::string_view, Json>> members = {});

  /// Parses a JSON text, or throws `BadRecord`. If an object repeats a name, the last value is kept.
  [[nodiscard]] static Json parse(std::string_view text);

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool is_null() const { return kind_ == Kind::null; }
  [[nodiscard]] bool is_bool() const { return kind_ == Kind::boolean; }
  [[nodiscard]] bool is_number() const { return kind_ == Kind::number; }
  [[nodiscard]] bool is_string() const { return kind_ == Kind::string; }
  [[nodiscard]] bool is_array() const { return kind_ == Kind::array; }
  [[nodiscard]] bool is_object() const { return kind_ == Kind::object; }

  /// These return the value as a C++ type. They throw `BadRecord` if the value is of another kind or does not fit.
  [[nodiscard]] bool as_bool() const;
  [[nodiscard]] std::int64_t as_integer() const;
  [[nodiscard]] double as_double() const;
  [[nodiscard]] const std::string& as_string() const;

  /// Returns the value as text: the content of a string, a number as it was written, an empty string for null, and JSON
  /// for anything else.
  [[nodiscard]] std::string text() const;
  /// Like `text`, but without a copy. It is empty for an array or an object.
  [[nodiscard]] std::string_view scalar_text() const { return text_; }

  /// Returns the elements of an array, or the values of an object in the order of `names`.
  [[nodiscard]] std::span<const Json> elements() const { return elements_; }
  [[nodiscard]] std::span<const std::string> names() const { return names_; }
  [[nodiscard]] std::size_t size() const { return elements_.size(); }

  /// Returns the value at a path such as `data.currency` or `items[0].price`, or null if there is none. A member whose
  /// own name contains the dots is preferred to nested objects. An exact match is preferred to one that ignores case
  /// and surrounding white space.
  [[nodiscard]] const Json* find(std::string_view dotted_path) const;

  /// These return a member or an element. They throw `BadRecord` if it does not exist.
  [[nodiscard]] const Json& operator[](std::string_view dotted_path) const;
  [[nodiscard]] const Json& operator[](std::size_t index) const;

  /// Adds or replaces a member of an object. A null value first becomes an empty object. Throws `Error` for any other
  /// kind.
  Json& set(std::string_view name, Json value);
  /// Appends an element to an array. A null value first becomes an empty array. Throws `Error` for any other kind.
  Json& push_back(Json value);

  /// Returns the value as valid JSON on one line. The second overload appends it to `out`.
  [[nodiscard]] std::string dump() const;
  void dump(std::string& out) const;

  /// Two values are equal if `dump` gives the same text for both. So the order of members matters, and `1` differs from
  /// `1.0`.
  friend bool operator==(const Json& left, const Json& right);

 private:
  friend class detail::JsonEditor;

  Kind kind_ = Kind::null;
  std::string text_;
  std::vector<Json> elements_;
  std::vector<std::string> names_;
};

}  // namespace millrace
