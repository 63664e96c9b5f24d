#pragma once

#include <string>

#include <millrace/engine/operators/read_models/destination.hpp>

// Link millrace::postgres.
namespace millrace {

struct PostgresOptions {
  /// A libpq connection string or URI. `PGHOST`, `PGPASSFILE` and their like supply what it leaves out.
  std::string connection;
  /// `NAME` or `SCHEMA.NAME`, with case kept. It and `NAME_versions` are created if they are missing.
  std::string table;
};

/// For `into`: a table with a column for each member of the key and of the value.
[[nodiscard]] AnyReadModel postgres_table(const PostgresOptions& options);

}  // namespace millrace
