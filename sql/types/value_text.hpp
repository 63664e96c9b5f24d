#pragma once

#include <string>

#include <millrace/sql/types/calendar.hpp>
#include <millrace/sql/types/value.hpp>

namespace millrace::detail::sql {

/// Appends what a cast to STRING gives.
void append_display(const DataType& type, const Value& value, Zone zone, std::string& out);

/// Appends a value as Flink's JSON format writes it. `separator` goes between a timestamp's date and its time.
void append_json_value(const DataType& type, const Value& value, char separator, std::string& out);

}  // namespace millrace::detail::sql
