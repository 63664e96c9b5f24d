#pragma once

#include <span>
#include <string>
#include <vector>

#include <millrace/codec/json/json_value.hpp>
#include <millrace/codec/payload.hpp>
#include <millrace/codec/reflect/descriptor.hpp>

/// Values from the rows of a CSV file. The readers overwrite all of `into`, and throw `BadRecord`.
namespace millrace::detail {

/// A struct takes its fields from the columns of their dotted paths, a map or a `Json` takes every column by its name,
/// and anything else takes the only column.
void read_row(const Type& type, const CsvRow& row, const TextRules& rules, void* into);

/// An object of strings. The header must hold each of `needed` once.
void read_row(const CsvRow& row, std::span<const std::string> needed, Json& into);

/// The paths of the fields without which no row can be read as this type.
[[nodiscard]] std::vector<std::string> required_columns(const Type& type);

}  // namespace millrace::detail
