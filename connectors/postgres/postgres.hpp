#pragma once

#include <string>

#include <millrace/engine/operators/read_models/destination.hpp>

// Link millrace::postgres.
namespace millrace {

struct PostgresOptions {
  /// A libpq connection string or URI. Variables such as `PGHOST` and `PGPASSFILE` supply what it leaves out.
  std::string connection;
  /// `NAME` or `SCHEMA.NAME`, case-sensitive. This table and `NAME_versions` are created if they are missing.
  std::string table;
};

/// A read model for `into`: a table with a column for each member of the key and of the value.
[[nodiscard]] AnyReadModel postgres_table(const PostgresOptions& options);

}  // namespace millrace
