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

/// A JSON value whose shape is not known at compile time. It keeps the order of an object's members and the text of
/// each number, so what passes through it comes out as it went in, less white space.
class Json {
 public:
  enum class Kind : std::uint8_t { null, boolean, number, string, array, object };

  Json() = default;
  Json(std::nullptr_t) {}
  Json(std::same_as<bool> auto value) : kind_(Kind::boolean), text_(value ? "true" : "false") {}
  template <std::integral Integer>
    requires(!std::same_as<Integer, bool>)
  Json(Integer value) : kind_(Kind::number), text_(std::to_string(value)) {}
  /// NaN and the infinities, which JSON lacks, are the strings `NaN`, `Infinity` and `-Infinity`. `as_double` reads
  /// them.
  Json(double value);
  Json(const Number& value);
  Json(std::string value) : kind_(Kind::string), text_(std::move(value)) {}
  Json(std::string_view value) : Json(std::string(value)) {}
  Json(const char* value) : Json(std::string(value)) {}

  [[nodiscard]] static Json array(std::vector<Json> elements = {});
  [[nodiscard]] static Json object(std::initializer_list<std::pair<std::string_view, Json>> members = {});

  /// Of a repeated name the last value is kept. Throws `BadRecord`.
  [[nodiscard]] static Json parse(std::string_view text);

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool is_null() const { return kind_ == Kind::null; }
  [[nodiscard]] bool is_bool() const { return kind_ == Kind::boolean; }
  [[nodiscard]] bool is_number() const { return kind_ == Kind::number; }
  [[nodiscard]] bool is_string() const { return kind_ == Kind::string; }
  [[nodiscard]] bool is_array() const { return kind_ == Kind::array; }
  [[nodiscard]] bool is_object() const { return kind_ == Kind::object; }

  /// These throw `BadRecord` if the value is of another kind, or does not fit.
  [[nodiscard]] bool as_bool() const;
  [[nodiscard]] std::int64_t as_integer() const;
  [[nodiscard]] double as_double() const;
  [[nodiscard]] const std::string& as_string() const;

  /// A string's content, a number's own text, nothing for null, and JSON for the rest.
  [[nodiscard]] std::string text() const;
  /// The same without a copy, but empty for an array or an object.
  [[nodiscard]] std::string_view scalar_text() const { return text_; }

  /// An array's elements, or an object's values in the order of `names`.
  [[nodiscard]] std::span<const Json> elements() const { return elements_; }
  [[nodiscard]] std::span<const std::string> names() const { return names_; }
  [[nodiscard]] std::size_t size() const { return elements_.size(); }

  /// The member at a path such as `data.currency` or `items[0].price`; null if there is none. A name that holds the
  /// dots itself comes before nested objects, and an exact match before one that ignores case and surrounding blanks.
  [[nodiscard]] const Json* find(std::string_view dotted_path) const;

  /// These throw `BadRecord` if there is no such member or element.
  [[nodiscard]] const Json& operator[](std::string_view dotted_path) const;
  [[nodiscard]] const Json& operator[](std::size_t index) const;

  /// Replaces or adds a member of an object, which null becomes. Throws `Error` on other kinds.
  Json& set(std::string_view name, Json value);
  /// Adds an element to an array, which null becomes. Throws `Error` on other kinds.
  Json& push_back(Json value);

  /// Valid JSON on one line.
  [[nodiscard]] std::string dump() const;
  void dump(std::string& out) const;

  /// True when both dump the same: member order counts, and `1` is not `1.0`.
  friend bool operator==(const Json& left, const Json& right);

 private:
  friend class detail::JsonEditor;

  Kind kind_ = Kind::null;
  std::string text_;
  std::vector<Json> elements_;
  std::vector<std::string> names_;
};

}  // namespace millrace
