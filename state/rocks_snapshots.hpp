#pragma once

#include <future>
#include <memory>

#include <millrace/state/snapshot.hpp>

namespace rocksdb {
class DB;
}

namespace millrace::detail {

/// Hands out snapshots of one database. Its end waits until all of them have gone, after which the database may close.
class RocksSnapshots {
 public:
  /// Without a database they are empty, and are not waited for.
  explicit RocksSnapshots(rocksdb::DB* db);
  RocksSnapshots(const RocksSnapshots&) = delete;
  RocksSnapshots& operator=(const RocksSnapshots&) = delete;
  ~RocksSnapshots();

  [[nodiscard]] std::shared_ptr<const Snapshot> take() const;

 private:
  rocksdb::DB* db_;
  /// Each snapshot shares it. It is never fulfilled, but broken when the last has let go.
  std::shared_ptr<std::promise<void>> lease_ = std::make_shared<std::promise<void>>();
};

}  // namespace millrace::detail
