#pragma once

#include <span>
#include <string>

#include <millrace/codec/text/columns.hpp>

namespace millrace::detail::postgres {

[[nodiscard]] std::string sql_type(const Column& column);

/// Appends `"name":value,` for each column, as `json_populate_record` takes them.
void append_cells(std::span<const Column> columns, const void* object, std::string& out);

/// Returns false if a string in the value has U+0000 or bytes that are not UTF-8. Those would be written as U+FFFD.
[[nodiscard]] bool keeps_text(const Type& type, const void* value);

/// Throws `Error` if a time or a decimal in the object is beyond what its column of `table` can hold.
void check_range(std::span<const Column> columns, const void* object, const std::string& table);

}  // namespace millrace::detail::postgres
