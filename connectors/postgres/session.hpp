#pragma once

#include <string>

#include <pqxx/pqxx>

namespace millrace::detail::postgres {

/// Opens a connection with timeouts, so that this process notices a dead server, and the server releases the
/// connection's locks if this process freezes.
[[nodiscard]] pqxx::connection open_session(const std::string& connection);

/// Quotes `NAME` or `SCHEMA.NAME` for SQL. Throws `SetupError` if a name is empty or PostgreSQL would truncate it.
[[nodiscard]] std::string quoted_table(std::string_view name);
[[nodiscard]] std::string quoted_name(std::string_view name);

/// Whether the failure is permanent, so that a retry of the same statements would fail too.
[[nodiscard]] bool is_lasting(const pqxx::failure& failure);

/// Returns the first line of the failure's message.
[[nodiscard]] std::string cause_of(const pqxx::failure& failure);

}  // namespace millrace::detail::postgres
