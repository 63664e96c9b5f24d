#pragma once

#include <future>
#include <memory>

#include <millrace/state/snapshot.hpp>

namespace rocksdb {
class DB;
}

namespace millrace::detail {

/// Hands out snapshots of one database. The destructor waits until all of them have been released, so that the database
/// can then be closed.
class RocksSnapshots {
 public:
  /// If `db` is null, the snapshots are empty and the destructor does not wait for them.
  explicit RocksSnapshots(rocksdb::DB* db);
  RocksSnapshots(const RocksSnapshots&) = delete;
  RocksSnapshots& operator=(const RocksSnapshots&) = delete;
  ~RocksSnapshots();

  [[nodiscard]] std::shared_ptr<const Snapshot> take() const;

 private:
  rocksdb::DB* db_;
  /// Every snapshot shares this promise. It is never fulfilled. The last owner breaks it, which wakes the destructor.
  std::shared_ptr<std::promise<void>> lease_ = std::make_shared<std::promise<void>>();
};

}  // namespace millrace::detail
