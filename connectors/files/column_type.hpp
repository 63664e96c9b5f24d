#pragma once

#include <string>
#include <vector>

namespace millrace::detail::files {

/// The type of a column in a file that has types. Any value may be null.
struct ColumnType {
  enum class Kind {
    /// No value has shown the type yet.
    unknown,
    boolean,
    integer,
    decimal,
    real,
    string,
    /// Text that holds any JSON value.
    json,
    bytes,
    date,
    timestamp,
    list,
    /// A map whose keys are strings.
    map,
    record,
  };

  Kind kind = Kind::unknown;
  /// The bits of an integer or a real, the digits of a decimal, or those of a timestamp's fraction.
  int size = 0;
  /// A decimal's digits after the point.
  int scale = 0;
  bool is_signed = true;
  /// A timestamp is what a clock shows, and not an instant.
  bool is_local = false;
  /// JSON has a decimal's digits without its point.
  bool is_unscaled = false;
  /// A number's type comes from the values so far, and not from a declaration.
  bool is_inferred = false;
  /// The element of a list or a map, or the fields of a record.
  std::vector<ColumnType> parts;
  std::vector<std::string> names;
};

}  // namespace millrace::detail::files
