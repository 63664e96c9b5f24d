// The table NAME_versions holds each key, as JSON, with the last version that was applied. A write first raises those
// versions, which locks their rows. It then changes only the rows whose versions it has raised.
#include <millrace/connectors/postgres/postgres.hpp>

#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/connectors/postgres/cells.hpp>
#include <millrace/connectors/postgres/session.hpp>

namespace millrace::detail::postgres {
namespace {

constexpr std::size_t largest_key = 2000;
// A key that takes at most this many bytes in a store is far below `largest_key` as JSON, and needs no check.
constexpr std::size_t harmless_key_size = 128;

// Formats `pattern` for each column, with the column's name as {0} and its type as {1}, and joins the results.
std::string join_columns(std::span<const Column> columns, std::string_view pattern, std::string_view between = ", ") {
  std::vector<std::string> parts;
  for (const Column& column : columns)
    parts.push_back(fmt::format(fmt::runtime(pattern), quoted_name(column.name), sql_type(column)));
  return fmt::to_string(fmt::join(parts, between));
}

class PostgresTable final : public Destination {
 public:
  PostgresTable(const PostgresOptions& options, const Type& key, const Type& value)
      : connection_(options.connection),
        table_(quoted_table(options.table)),
        versions_(quoted_table(options.table + "_versions")),
        keys_(spread_columns(key, "key")),
        values_(spread_columns(value, "value")),
        all_(keys_) {
    all_.insert(all_.end(), values_.begin(), values_.end());
    for (std::set<std::string> names; const Column& column : all_) {
      if (!names.insert(quoted_name(column.name)).second)
        throw SetupError(
            fmt::format("table {} would have two columns '{}'; rename a member, or map it away", table_, column.name));
    }
    for (const Column& column : keys_) {
      if (column.type->kind == Kind::optional)
        throw SetupError(fmt::format("'{}' is optional, so it cannot be a key of table {}", column.name, table_));
    }
  }

  void check(const void* key, std::size_t stored_size) const override {
    for (const Column& column : keys_) {
      if (keeps_text(*column.type, column.in(key))) continue;
      throw Error(
          fmt::format("its key has U+0000 or bytes that are not UTF-8, which column '{}' of table {} cannot hold; make "
                      "that part of "
                      "the key millrace::Bytes",
                      column.name, table_));
    }
    check_range(keys_, key, table_);
    if (stored_size <= harmless_key_size) return;
    std::string cells;
    append_cells(keys_, key, cells);
    if (cells.size() > largest_key)
      throw Error(fmt::format("its key takes over {} bytes, too many for the index of table {}", largest_key, table_));
  }

  void check_value(const void* value) const override { check_range(values_, value, table_); }

  void write(std::span<const Change> changes) override {
    transact([&](pqxx::work& work) {
      std::string upserts = "[";
      std::string deletes = "[";
      for (const Change* change : raise_versions(work, changes)) {
        std::string row = "{";
        append_cells(keys_, change->key, row);
        if (change->value != nullptr) append_cells(values_, change->value, row);
        (change->value != nullptr ? upserts : deletes) += close_list('}', row) + ',';
      }
      const std::string given = fmt::format("json_populate_recordset(NULL::{}, $1) AS given", table_);
      if (deletes.size() > 1) {
        work.exec(fmt::format("DELETE FROM {} AS held USING {} WHERE {}", table_, given,
                              join_columns(keys_, "held.{0} = given.{0}", " AND ")),
                  pqxx::params(close_list(']', deletes)));
      }
      if (upserts.size() > 1) {
        work.exec(fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM {2} ON CONFLICT ({3}) DO UPDATE SET {4}", table_,
                              join_columns(all_, "{0}"), given, join_columns(keys_, "{0}"),
                              join_columns(values_.empty() ? keys_ : values_, "{0} = excluded.{0}")),
                  pqxx::params(close_list(']', upserts)));
      }
    });
  }

  bool is_empty() override {
    bool empty = false;
    transact([&](pqxx::work& work) {
      empty = work.query_value<bool>(
          fmt::format("SELECT NOT EXISTS (SELECT FROM {}) AND NOT EXISTS (SELECT FROM {})", table_, versions_));
    });
    return empty;
  }

 private:
  // Returns the changes that are newer than what the table holds. Changes are first reduced to one for each JSON key:
  // an older backlog may hold keys that `check` has not seen, and that differ only in bytes that are not text.
  std::vector<const Change*> raise_versions(pqxx::work& work, std::span<const Change> changes) const {
    std::map<std::string, const Change*, std::less<>> latest;
    for (const Change& change : changes) {
      std::string key = "{";
      append_cells(keys_, change.key, key);
      const Change*& held = latest[close_list('}', key)];
      if (held == nullptr || held->version < change.version) held = &change;
    }
    std::vector<std::string> keys;
    std::vector<std::int64_t> versions;
    for (const auto& [key, change] : latest) {
      keys.push_back(key);
      versions.push_back(change->version);
    }
    std::vector<const Change*> raised;
    for (const auto& row : work.exec(
             fmt::format("INSERT INTO {} AS held SELECT * FROM unnest($1::text[], $2::bigint[]) ON CONFLICT (key) "
                         "DO UPDATE SET version = excluded.version WHERE held.version < excluded.version RETURNING key",
                         versions_),
             pqxx::params(work, keys, versions))) {
      raised.push_back(latest.at(row[0].as<std::string>()));
    }
    return raised;
  }

  // Creates only the tables that are missing, so that existing tables need no permission to create them.
  void create_tables() {
    pqxx::work work(*session_);
    work.exec("SELECT pg_advisory_xact_lock(hashtext($1))", pqxx::params(table_));
    const auto exists = [&](const std::string& table) {
      return !work.exec("SELECT to_regclass($1)", pqxx::params(table)).one_field().is_null();
    };
    if (!exists(table_) && exists(versions_) &&
        work.query_value<bool>(fmt::format("SELECT EXISTS (SELECT FROM {})", versions_)))
      throw PermanentFailure(
          fmt::format("table {} is gone, and would come back with only a part of its rows. Drop {} too, and rebuild it "
                      "with replay --fill",
                      table_, versions_));
    for (const auto& [table, columns] :
         {std::pair(table_,
                    fmt::format("{}, PRIMARY KEY ({})", join_columns(all_, "{0} {1}"), join_columns(keys_, "{0}"))),
          {versions_, "key text COLLATE \"C\" PRIMARY KEY, version bigint NOT NULL"}}) {
      if (!exists(table)) work.exec(fmt::format("CREATE TABLE {} ({})", table, columns));
    }
    work.commit();
  }

  void transact(Callback<pqxx::work&> statements) try {
    if (!session_) {
      session_.emplace(open_session(connection_));
      create_tables();
    }
    pqxx::work work(*session_);
    statements(work);
    work.commit();
  } catch (const PermanentFailure&) {
    session_.reset();
    throw;
  } catch (const pqxx::failure& failure) {
    session_.reset();
    const std::string message = fmt::format("PostgreSQL, table {}: {}", table_, cause_of(failure));
    if (is_lasting(failure)) throw PermanentFailure(message);
    throw Error(message);
  }

  std::string connection_;
  std::string table_;
  std::string versions_;
  std::vector<Column> keys_;
  std::vector<Column> values_;
  std::vector<Column> all_;
  std::optional<pqxx::connection> session_;
};

}  // namespace
}  // namespace millrace::detail::postgres

millrace::AnyReadModel millrace::postgres_table(const PostgresOptions& options) {
  return [options](const detail::Type& key, const detail::Type& value) {
    return std::make_shared<detail::postgres::PostgresTable>(options, key, value);
  };
}
