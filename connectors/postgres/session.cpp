#include <millrace/connectors/postgres/session.hpp>

#include <map>

#include <fmt/format.h>

#include <millrace/core/error.hpp>

namespace millrace::detail::postgres {

pqxx::connection open_session(const std::string& connection) {
  std::map<std::string, std::string> defaults{
      {"connect_timeout", "10"}, {"keepalives_idle", "10"}, {"tcp_user_timeout", "30000"}};
  std::erase_if(defaults, [&](const auto& each) { return connection.find(each.first) != std::string::npos; });
  defaults["client_encoding"] = "UTF8";
  pqxx::connection session(connection, defaults);
  session.set_session_var("idle_in_transaction_session_timeout", "30s");
  session.set_session_var("statement_timeout", "60s");
  session.set_session_var("default_transaction_isolation", "read committed");
  return session;
}

std::string quoted_name(std::string_view name) {
  if (name.empty() || name.size() > 63)
    throw SetupError(fmt::format("'{}' must have from 1 to 63 bytes to be a name in PostgreSQL", name));
  std::string quoted = "\"";
  for (const char byte : name) quoted.append(byte == '"' ? 2 : 1, byte);
  return quoted + '"';
}

std::string quoted_table(std::string_view name) {
  const std::size_t dot = name.find('.');
  return dot == std::string_view::npos ? quoted_name(name)
                                       : quoted_name(name.substr(0, dot)) + '.' + quoted_name(name.substr(dot + 1));
}

// The permanent SQLSTATE classes are, in order: feature not supported, cardinality violation, data exception,
// constraint violation, invalid schema name, syntax or permission error, and limit exceeded.
bool is_lasting(const pqxx::failure& failure) {
  if (dynamic_cast<const pqxx::usage_error*>(&failure) != nullptr) return true;
  if (std::string_view(failure.what()).starts_with("Error in connection string")) return true;
  const std::string_view kind = failure.sqlstate().substr(0, 2);
  return kind == "0A" || kind == "21" || kind == "22" || kind == "23" || kind == "3F" || kind == "42" || kind == "54";
}

std::string cause_of(const pqxx::failure& failure) {
  const std::string_view message = failure.what();
  return std::string(message.substr(0, message.find('\n')));
}

}  // namespace millrace::detail::postgres
