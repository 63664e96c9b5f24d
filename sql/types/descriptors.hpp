#pragma once

#include <string>
#include <vector>

#include <millrace/sql/types/value.hpp>
#include <millrace/state/object_type.hpp>

/// Describes SQL's values as C++ types are described, so that the same formats, stores and operators serve both. What
/// these functions return lives as long as the program, and equal arguments give the same object.
namespace millrace::detail::sql {

/// How the members of a `Value` are used.
enum class Encoding {
  /// As `Value` says.
  internal,
  /// As other programs have the types: a small integer or a FLOAT has its own width, and a timestamp of up to three
  /// digits counts milliseconds. Use `from_external` and `to_external` on such a value.
  external,
  /// Like `external`, but a decimal with too many digits is refused rather than rounded.
  exact,
};

void from_external(const DataType& type, Value& value);
void to_external(const DataType& type, Value& value);
/// Whether those two functions change values of this type.
[[nodiscard]] bool differs_externally(const DataType& type);

/// Describes a whole `Value`, as an optional.
[[nodiscard]] const Type& describe_value(const DataType& type, Encoding encoding = Encoding::internal);

/// Describes cell `index` of a row as a field. Without `is_nullable`, the field is only the member that holds the
/// value.
[[nodiscard]] Field describe_cell(const DataType& type, std::size_t index, std::string_view name = {},
                                  Encoding encoding = Encoding::internal, bool is_nullable = true);

/// Describes an object by its fields. `kind` is a record, whose fields have names, or a tuple. Throws `SetupError`.
[[nodiscard]] const Type& describe_fields(Kind kind, std::vector<Field> fields, std::string_view name = "Row");

/// Returns the type of rows of `width` cells, of which `layout` describes those that are stored.
[[nodiscard]] const ObjectType& row_objects(const Type& layout, std::size_t width);

/// Returns the type of rows with these cells. They are stored by position.
[[nodiscard]] const ObjectType& row_objects(const std::vector<DataType>& types);

/// Returns the type of a `std::vector<Value>` whose elements `element` describes.
[[nodiscard]] const ObjectType& vector_objects(const Type& element);

/// Appends the same bytes as `append_ordered` does for a row of these types, but is faster.
void append_row_key(const std::vector<DataType>& types, const Value* row, std::string& out);
void append_value_key(const DataType& type, const Value& value, std::string& out);

}  // namespace millrace::detail::sql
