#pragma once

#include <span>
#include <string>
#include <vector>

#include <millrace/codec/json/json_value.hpp>
#include <millrace/codec/reflect/descriptor.hpp>

/// Handles the columns that a database leaves out of its log. Debezium sends a placeholder for a large value that an
/// update did not change. For a NOT NULL column of a deleted row, it sends a filler, which is an empty value or the
/// column's default.
namespace millrace::detail {

/// Returns true if a row of this type has a member that could hold a large value.
[[nodiscard]] bool may_have_placeholders(const Type& row);

[[nodiscard]] bool is_placeholder(const Json& column);

/// Returns the row with each placeholder replaced by its member's default. If `type` is not a struct, those columns are
/// left out instead. Adds the names of the affected columns that `type` reads to `unavailable`.
[[nodiscard]] Json without_placeholders(const Type& type, const Json& row, std::vector<std::string>& unavailable);

/// Copies the columns that `without_placeholders` has named from an `earlier` version of the row into `row`.
void restore_columns(const Type& type, std::span<const std::string> names, const void* earlier, void* row);

/// Returns true if a deleted row holds only its key, and has fillers in other columns that `type` reads. `key` is the
/// object of the key's columns. If the key is not known, one column that is not a filler is allowed, as it may be the
/// key.
[[nodiscard]] bool holds_only_key(const Type& type, const Json& row, const Json* schema, const Json& key);

}  // namespace millrace::detail
