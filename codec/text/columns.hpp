#pragma once

#include <string>
#include <vector>

#include <millrace/codec/reflect/descriptor.hpp>

namespace millrace::detail {

/// One column of a value that has been flattened for a table. Its type is never a struct.
struct Column {
  std::string name;
  const Type* type = nullptr;
  std::size_t offset = 0;
  /// The digits from the member's `decimal` rule, or 0 without one.
  int precision = 0;
  int scale = 0;

  [[nodiscard]] const void* in(const void* object) const { return static_cast<const char*>(object) + offset; }
};

/// Flattens a type into columns. The columns of a nested struct get the member's name and `_` as a prefix, unless the
/// member is called `whole`. A type that is not a struct gives one column, which is called `whole`.
[[nodiscard]] std::vector<Column> spread_columns(const Type& type, std::string_view whole);

/// Returns the text of a decimal. For example, 1250 with a scale of 2 is `12.50`.
[[nodiscard]] std::string decimal_text(Int128 digits, int scale);

}  // namespace millrace::detail
