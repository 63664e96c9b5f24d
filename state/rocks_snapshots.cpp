#include <millrace/state/rocks_snapshots.hpp>

#include <rocksdb/db.h>

#include <millrace/state/state_backend.hpp>

namespace millrace::detail {
namespace {

void check_read(const rocksdb::Status& status) {
  if (!status.ok()) throw SystemFault("the state cannot be read: " + status.ToString());
}

class SnapshotCursor final : public Snapshot::Cursor {
 public:
  SnapshotCursor(rocksdb::DB* db, rocksdb::ReadOptions options, std::string_view prefix, std::string_view from)
      : high_(after_prefix(prefix)), high_slice_(high_) {
    if (db == nullptr) return;
    options.total_order_seek = true;
    if (!high_.empty()) options.iterate_upper_bound = &high_slice_;
    iterator_.reset(db->NewIterator(options));
    iterator_->Seek(from);
  }

  [[nodiscard]] bool valid() const override {
    if (iterator_ && !iterator_->Valid()) check_read(iterator_->status());
    return iterator_ && iterator_->Valid();
  }
  [[nodiscard]] std::string_view key() const override { return iterator_->key().ToStringView(); }
  [[nodiscard]] std::string_view value() const override { return iterator_->value().ToStringView(); }
  void next() override { iterator_->Next(); }
  void seek(std::string_view key) override { iterator_->Seek(key); }

 private:
  std::string high_;
  rocksdb::Slice high_slice_;
  std::unique_ptr<rocksdb::Iterator> iterator_;
};

class RocksSnapshot final : public Snapshot {
 public:
  RocksSnapshot(rocksdb::DB* db, std::shared_ptr<void> lease) : lease_(std::move(lease)), db_(db) {
    if (db_ != nullptr) options_.snapshot = db_->GetSnapshot();
  }
  RocksSnapshot(const RocksSnapshot&) = delete;
  RocksSnapshot& operator=(const RocksSnapshot&) = delete;
  ~RocksSnapshot() override {
    if (db_ != nullptr) db_->ReleaseSnapshot(options_.snapshot);
  }

  [[nodiscard]] std::optional<std::string> get(std::string_view key) const override {
    if (db_ == nullptr) return std::nullopt;
    std::string value;
    const rocksdb::Status status = db_->Get(options_, key, &value);
    if (status.IsNotFound()) return std::nullopt;
    check_read(status);
    return value;
  }

  [[nodiscard]] std::unique_ptr<Cursor> scan(std::string_view prefix, std::string_view from) const override {
    return std::make_unique<SnapshotCursor>(db_, options_, prefix, from);
  }

  [[nodiscard]] std::uint64_t bytes(std::string_view prefix) const override {
    if (db_ == nullptr) return 0;
    const std::string high = after_prefix(prefix);
    const rocksdb::Range range(prefix, high);
    std::uint64_t size = 0;
    check_read(db_->GetApproximateSizes({.include_memtables = true}, db_->DefaultColumnFamily(), &range, 1, &size));
    return size;
  }

 private:
  std::shared_ptr<void> lease_;
  rocksdb::DB* db_;
  rocksdb::ReadOptions options_;
};

}  // namespace

RocksSnapshots::RocksSnapshots(rocksdb::DB* db) : db_(db) {}

RocksSnapshots::~RocksSnapshots() {
  const std::future<void> returned = lease_->get_future();
  lease_.reset();
  returned.wait();
}

std::shared_ptr<const Snapshot> RocksSnapshots::take() const {
  return std::make_shared<RocksSnapshot>(db_, db_ != nullptr ? lease_ : nullptr);
}

}  // namespace millrace::detail
