#pragma once

#include <string>

#include <pqxx/pqxx>

namespace millrace::detail::postgres {

/// A connection that notices a server that has gone, and whose locks the server frees if this process freezes.
[[nodiscard]] pqxx::connection open_session(const std::string& connection);

/// `NAME` or `SCHEMA.NAME` as SQL. Throws `SetupError` if PostgreSQL would cut it short.
[[nodiscard]] std::string quoted_table(std::string_view name);
[[nodiscard]] std::string quoted_name(std::string_view name);

/// Whether the same statements would fail again, however long one waited.
[[nodiscard]] bool is_lasting(const pqxx::failure& failure);

/// The first line of its message.
[[nodiscard]] std::string cause_of(const pqxx::failure& failure);

}  // namespace millrace::detail::postgres
