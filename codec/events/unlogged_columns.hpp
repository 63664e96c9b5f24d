#pragma once

#include <span>
#include <string>
#include <vector>

#include <millrace/codec/json/json_value.hpp>
#include <millrace/codec/reflect/descriptor.hpp>

/// Columns that a database leaves out of its log. Debezium puts a placeholder in place of a large value that an update
/// has not changed, and an empty value in place of a NOT NULL column of a deleted row.
namespace millrace::detail {

/// Whether a row of this type has a member that could stand for a large value.
[[nodiscard]] bool may_have_placeholders(const Type& row);

[[nodiscard]] bool is_placeholder(const Json& column);

/// The row with each placeholder replaced by its member's default, or left out if the row is no struct. Adds the names
/// of those that `type` reads to `unavailable`.
[[nodiscard]] Json without_placeholders(const Type& type, const Json& row, std::vector<std::string>& unavailable);

/// Copies the columns that `without_placeholders` has named from an earlier version of the row.
void restore_columns(const Type& type, std::span<const std::string> names, const void* earlier, void* row);

/// Whether a deleted row holds only its key, with fillers in other columns that `type` reads. `key` is the object of
/// the key's columns. Where that is not known, a row with at most one column that is no filler counts as such.
[[nodiscard]] bool holds_only_key(const Type& type, const Json& row, const Json* schema, const Json& key);

}  // namespace millrace::detail
