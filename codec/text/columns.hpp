#pragma once

#include <string>
#include <vector>

#include <millrace/codec/reflect/descriptor.hpp>

namespace millrace::detail {

/// A part of a value that is not a struct.
struct Column {
  std::string name;
  const Type* type = nullptr;
  std::size_t offset = 0;
  /// Of a decimal.
  int precision = 0;
  int scale = 0;

  [[nodiscard]] const void* in(const void* object) const { return static_cast<const char*>(object) + offset; }
};

/// Spreads a struct over columns. Those of a member that is a struct start with its name and `_`, unless that name is
/// `whole`, which is also the name of the one column of any other type.
[[nodiscard]] std::vector<Column> spread_columns(const Type& type, std::string_view whole);

/// 1250 with a scale of 2 is `12.50`.
[[nodiscard]] std::string decimal_text(Int128 digits, int scale);

}  // namespace millrace::detail
