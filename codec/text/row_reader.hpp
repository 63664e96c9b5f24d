#pragma once

#include <span>
#include <string>
#include <vector>

#include <millrace/codec/json/json_value.hpp>
#include <millrace/codec/payload.hpp>
#include <millrace/codec/reflect/descriptor.hpp>

/// Reads values from the rows of a CSV file. The readers overwrite all of `into`, and throw `BadRecord` if a row does
/// not fit.
namespace millrace::detail {

/// Reads a row as `type`. Each field of a struct comes from the column that is named by the field's dotted path. A map
/// or a `Json` takes every column under its name. Any other type needs a row with exactly one column.
void read_row(const Type& type, const CsvRow& row, const TextRules& rules, void* into);

/// Reads a row as a JSON object of strings. The header must have each of the `needed` columns exactly once.
void read_row(const CsvRow& row, std::span<const std::string> needed, Json& into);

/// Returns the paths of the fields that every row must have to be read as this type.
[[nodiscard]] std::vector<std::string> required_columns(const Type& type);

}  // namespace millrace::detail
