#pragma once

#include <span>

#include <millrace/sql/syntax/syntax.hpp>
#include <millrace/sql/tables/table.hpp>

/// The options of tables. All functions throw `SetupError`, also for any option that they do not know.
namespace millrace::detail::sql {

/// The options that name columns, which can be looked up only once the table has all of them.
struct KeyOptions {
  std::optional<Name> fields;
};

/// Sets everything that the options say. The table needs only its name.
KeyOptions apply_options(std::span<const Option> options, bool has_primary_key, Table& table);

/// Reads a duration as Flink does, such as `10 s`, `1h` or `500`, which is in milliseconds.
[[nodiscard]] Duration parse_option_duration(const Name& value);

/// Passes on the broker and the registry that a table in use has named.
void request_connections(const Table& table, Deployment& deployment);

/// Returns a name that a topic or a store may have.
[[nodiscard]] std::string as_topic_name(std::string name);

}  // namespace millrace::detail::sql
