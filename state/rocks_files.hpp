#pragma once

#include <memory>

namespace rocksdb {
class Env;
}

namespace millrace::detail {

/// The environment of every task's database. RocksDB would hold six file descriptors for each database, and one more
/// for each table file. With this it holds one for the manifest, and one for each large table file.
///
/// It takes no lock, so the caller must keep other processes and threads away from the database. It discards what is
/// written to the write-ahead log.
[[nodiscard]] std::unique_ptr<rocksdb::Env> rocks_environment();

}  // namespace millrace::detail
