// The table NAME_versions holds each key, as JSON, with the last version that was applied. A write first raises those
// versions, which locks their rows. It then changes only the rows whose versions it has raised.
//
// The columns `application` and `event_time`, in milliseconds, say where that version came from. They are added to a
// table of an earlier release if the role may do so, and are null for the rows of that release.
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
constexpr int rows_in_listing = 2000;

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
    std::vector<ListedRow> rows;
    for (const Change& change : changes) rows.push_back(row_of(change));
    write_rows(rows);
  }

  [[nodiscard]] bool can_list() const override { return true; }

  std::vector<ListedRow> list(std::string& cursor) override {
    std::vector<ListedRow> rows;
    transact([&](pqxx::work& work) {
      const std::string query = fmt::format(
          "SELECT versions.key, (SELECT row_to_json(found) FROM (SELECT {1} FROM {0} AS held, "
          "json_populate_record(NULL::{0}, versions.key::json) AS given WHERE {2}) AS found), versions.version, {3} "
          "FROM {4} AS versions WHERE versions.key > $1 ORDER BY versions.key LIMIT {5}",
          table_, join_columns(all_, "held.{0}"), join_columns(keys_, "held.{0} = given.{0}", " AND "),
          has_origins_ ? "event_time, application" : "NULL, NULL", versions_, rows_in_listing);
      for (const auto& row : work.exec(query, pqxx::params(std::exchange(cursor, {})))) {
        cursor = row[0].as<std::string>();
        if (row[1].is_null()) continue;
        rows.push_back({cursor, row[1].as<std::string>(), row[2].as<std::int64_t>(),
                        time_at(row[3].as<std::int64_t>(millis(time_before_all))), row[4].as<std::string>("")});
      }
    });
    return rows;
  }

  // The database converts each row, because a column's type may round a value.
  std::vector<ListedRow> preview(std::span<const Change> changes) override {
    std::vector<ListedRow> rows;
    std::string given = "[";
    for (const Change& change : changes) {
      if (!rows.emplace_back(row_of(change)).content.empty()) given += rows.back().content + ',';
    }
    const std::string query = fmt::format(
        "SELECT row_to_json(found) FROM (SELECT {} FROM json_populate_recordset(NULL::{}, $1) AS given) AS found",
        join_columns(all_, "given.{0}"), table_);
    transact([&](pqxx::work& work) {
      const pqxx::result converted = work.exec(query, pqxx::params(close_list(']', given)));
      for (int at = 0; ListedRow& row : rows) {
        if (!row.content.empty()) row.content = converted.at(at++)[0].as<std::string>();
      }
    });
    return rows;
  }

  void erase(std::span<const ListedRow> rows) override { write_rows(rows); }

  bool is_empty() override {
    bool empty = false;
    transact([&](pqxx::work& work) {
      empty = work.query_value<bool>(
          fmt::format("SELECT NOT EXISTS (SELECT FROM {}) AND NOT EXISTS (SELECT FROM {})", table_, versions_));
    });
    return empty;
  }

 private:
  // The content of a delete is empty.
  [[nodiscard]] ListedRow row_of(const Change& change) const {
    ListedRow row{"{", "", change.version, change.time, std::string(change.application)};
    append_cells(keys_, change.key, row.id);
    if (change.value != nullptr) {
      append_cells(values_, change.value, row.content = row.id);
      close_list('}', row.content);
    }
    close_list('}', row.id);
    return row;
  }

  void write_rows(std::span<const ListedRow> rows) {
    transact([&](pqxx::work& work) {
      std::string upserts = "[";
      std::string deletes = "[";
      for (const ListedRow* row : raise_versions(work, rows)) {
        if (row->content.empty()) {
          deletes += row->id + ',';
        } else {
          upserts += row->content + ',';
        }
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

  // Returns the rows that are newer than what the table holds. They are first reduced to one for each JSON key: an
  // older backlog may hold keys that `check` has not seen, and that differ only in bytes that are not text. All rows
  // are of one application.
  std::vector<const ListedRow*> raise_versions(pqxx::work& work, std::span<const ListedRow> rows) const {
    std::map<std::string, const ListedRow*, std::less<>> latest;
    for (const ListedRow& row : rows) {
      const ListedRow*& held = latest[row.id];
      if (held == nullptr || held->version < row.version) held = &row;
    }
    std::vector<std::string> keys;
    std::vector<std::int64_t> versions;
    std::vector<std::int64_t> times;
    for (const auto& [key, row] : latest) {
      keys.push_back(key);
      versions.push_back(row->version);
      times.push_back(millis(row->time));
    }
    const std::string statement = fmt::format(
        "INSERT INTO {0} AS held (key, version{1}) SELECT key, version{1} FROM unnest($1::text[], $2::bigint[], "
        "$3::bigint[]) AS given (key, version, event_time), CAST($4 AS text) AS application ON CONFLICT (key) DO "
        "UPDATE SET version = excluded.version{2} WHERE held.version < excluded.version RETURNING key",
        versions_, has_origins_ ? ", event_time, application" : "",
        has_origins_ ? ", event_time = excluded.event_time, application = excluded.application" : "");
    std::vector<const ListedRow*> raised;
    const std::string application = rows.empty() ? "" : rows.front().application;
    for (const auto& row : work.exec(statement, pqxx::params(work, keys, versions, times, application)))
      raised.push_back(latest.at(row[0].as<std::string>()));
    return raised;
  }

  // Returns whether the table of versions has the columns now.
  [[nodiscard]] bool add_origin_columns(pqxx::work& work) const {
    const auto ask = [&](const char* query) {
      return work.exec(query, pqxx::params(versions_)).one_field().as<bool>();
    };
    if (ask("SELECT count(*) = 2 FROM pg_attribute WHERE attrelid = to_regclass($1) AND attname IN ('application', "
            "'event_time')"))
      return true;
    if (!ask("SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = to_regclass($1)")) return false;
    work.exec(fmt::format("ALTER TABLE {} ADD IF NOT EXISTS application text, ADD IF NOT EXISTS event_time bigint",
                          versions_));
    return true;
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
    has_origins_ = add_origin_columns(work);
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
  bool has_origins_ = false;
};

}  // namespace
}  // namespace millrace::detail::postgres

millrace::AnyReadModel millrace::postgres_table(const PostgresOptions& options) {
  return [options](const detail::Type& key, const detail::Type& value) {
    return std::make_shared<detail::postgres::PostgresTable>(options, key, value);
  };
}
