#pragma once

#include <memory>

namespace rocksdb {
class Env;
}

namespace millrace::detail {

/// Returns the RocksDB environment for the tasks' databases, which saves file descriptors. By default, RocksDB holds
/// six descriptors for each database and one for each table file. In this environment it holds one for the manifest and
/// one for each large table file.
///
/// The environment does not lock a database, so the caller must keep other processes and threads away. It discards all
/// writes to the write-ahead log.
[[nodiscard]] std::unique_ptr<rocksdb::Env> rocks_environment();

}  // namespace millrace::detail
