#pragma once

#include <optional>
#include <string>
#include <vector>

#include <millrace/core/error.hpp>

namespace millrace::detail::sql {

/// The numbers are in the order in which they widen.
enum class TypeId {
  /// The type of a bare `NULL`.
  null,
  boolean,
  int8,
  int16,
  int32,
  int64,
  decimal,
  float32,
  float64,
  string,
  bytes,
  date,
  timestamp,
  /// An instant, which is shown in the job's time zone.
  timestamp_ltz,
  day_interval,
  month_interval,
  array,
  map,
  row,
};

/// The type of a column or an expression. A value of any type may be null.
struct DataType {
  DataType(TypeId kind = TypeId::null, int digits = 0, int after_point = 0)
      : id(kind), precision(digits), scale(after_point) {}

  [[nodiscard]] bool is_integer() const { return id >= TypeId::int8 && id <= TypeId::int64; }
  [[nodiscard]] bool is_real() const { return id == TypeId::float32 || id == TypeId::float64; }
  [[nodiscard]] bool is_number() const { return id >= TypeId::int8 && id <= TypeId::float64; }
  [[nodiscard]] bool is_text() const { return id == TypeId::string || id == TypeId::bytes; }
  [[nodiscard]] bool is_timestamp() const { return id == TypeId::timestamp || id == TypeId::timestamp_ltz; }
  [[nodiscard]] bool is_date_or_timestamp() const { return id == TypeId::date || is_timestamp(); }
  [[nodiscard]] bool is_interval() const { return id == TypeId::day_interval || id == TypeId::month_interval; }
  [[nodiscard]] bool is_nested() const { return id >= TypeId::array; }
  /// Whether this type, or one nested in it, is of that kind.
  [[nodiscard]] bool contains(TypeId kind) const;
  /// Whether values can be compared, sorted and used as keys.
  [[nodiscard]] bool is_comparable() const { return !contains(TypeId::map); }

  friend bool operator==(const DataType&, const DataType&) = default;

  TypeId id;
  /// The digits of a decimal, or those of a timestamp's fraction.
  int precision;
  int scale;
  /// An array's element, a map's key and value, or a row's fields.
  std::vector<DataType> parts;
  /// The names of a row's fields.
  std::vector<std::string> names;
};

/// Timestamps are kept in microseconds.
inline constexpr int most_timestamp_digits = 6;

/// Types do not fit what is done with them. The binder adds the place in the text to the message.
class TypeError : public Error {
 public:
  using Error::Error;
};

/// These throw `TypeError` for a type that cannot be stored, or is too large.
[[nodiscard]] DataType array_of(DataType element);
[[nodiscard]] DataType map_of(DataType key, DataType value);
[[nodiscard]] DataType row_of(std::vector<std::string> names, std::vector<DataType> fields);

/// Spells the type as SQL does. Stored state is compared by this text, so it must never change.
[[nodiscard]] std::string to_string(const DataType& type);

/// Returns the decimal type that holds every value of an integer type. A decimal type is returned unchanged.
[[nodiscard]] DataType as_decimal(const DataType& type);

/// Returns a decimal type of at most 38 digits. To get there it drops digits after the point, but keeps six of them.
[[nodiscard]] DataType bounded_decimal(int precision, int scale);

/// Returns the type to which values of both types widen, if there is one.
[[nodiscard]] std::optional<DataType> common_type(const DataType& one, const DataType& other);

}  // namespace millrace::detail::sql
