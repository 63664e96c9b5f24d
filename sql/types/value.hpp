#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <millrace/codec/reflect/descriptor.hpp>
#include <millrace/codec/reflect/short_text.hpp>
#include <millrace/sql/types/data_type.hpp>

namespace millrace::detail::sql {

/// A value of any SQL type. It does not know its type, which says which member holds it:
///
///   `boolean`  a boolean
///   `integer`  an integer; a date in days; a timestamp or a day interval in microseconds; a month interval in months
///   `decimal`  a decimal's digits
///   `real`     a FLOAT or a DOUBLE
///   `text`     a string or bytes
///   `items()`  an array's elements, a row's fields, or a map's keys and values in turn
///
/// The other members keep whatever they held, so that a value that is used again keeps its memory.
///
/// A row is an array of values, and a record's key and value point to the first of theirs.
class Value {
 public:
  Value() : decimal(0) {}
  Value(const Value& other) : Value() { *this = other; }
  Value(Value&&) noexcept = default;
  ~Value() = default;
  Value& operator=(Value&&) noexcept = default;
  Value& operator=(const Value& other) {
    if (this == &other) return *this;
    is_null = other.is_null;
    if (is_null) return *this;
    decimal = other.decimal;
    if (!text.empty() || !other.text.empty()) assign_text(other.text, text);
    if (items_ || other.items_) copy_items(other);
    return *this;
  }

  [[nodiscard]] static Value of_integer(std::int64_t number);
  [[nodiscard]] static Value of_boolean(bool truth);
  [[nodiscard]] static Value of_text(std::string text);

  [[nodiscard]] bool is_true() const { return !is_null && boolean; }

  [[nodiscard]] std::span<const Value> items() const { return items_ ? *items_ : std::span<const Value>(); }
  [[nodiscard]] std::vector<Value>& mutable_items();

  union {
    Int128 decimal;
    std::int64_t integer;
    double real;
    bool boolean;
  };
  std::string text;
  bool is_null = true;

 private:
  void copy_items(const Value& other);

  std::unique_ptr<std::vector<Value>> items_;
};

using Row = std::vector<Value>;

[[nodiscard]] inline const Value* cells_of(const void* row) { return static_cast<const Value*>(row); }

/// A total order, in which null comes first and NaN last. The type must be comparable.
[[nodiscard]] std::weak_ordering compare(const DataType& type, const Value& one, const Value& other);

}  // namespace millrace::detail::sql
