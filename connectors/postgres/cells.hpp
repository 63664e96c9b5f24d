#pragma once

#include <span>
#include <string>

#include <millrace/codec/columns.hpp>

namespace millrace::detail::postgres {

[[nodiscard]] std::string sql_type(const Column& column);

/// Appends `"name":value,` for each column, as `json_populate_record` takes them.
void append_cells(std::span<const Column> columns, const void* object, std::string& out);

}  // namespace millrace::detail::postgres
