#include <millrace/state/rocks_disks.hpp>

#include <fmt/format.h>
#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/table.h>
#include <rocksdb/write_buffer_manager.h>

#include <millrace/core/error.hpp>
#include <millrace/core/log.hpp>
#include <millrace/core/temporary_directory.hpp>
#include <millrace/state/directory_lock.hpp>

namespace millrace::detail {

struct RocksDisks::Shared {
  std::filesystem::path root() {
    if (directory) return *directory;
    if (!temporary) temporary.emplace();
    return temporary->path();
  }

  std::optional<std::filesystem::path> directory;
  std::optional<DirectoryLock> lock;
  std::optional<TemporaryDirectory> temporary;
  rocksdb::Options options;
};

namespace {

// Whatever ends up on disk is chosen here, since RocksDB's defaults change between its releases.
rocksdb::Options make_options(std::size_t memory_bytes) {
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = rocksdb::NewLRUCache(memory_bytes, 2);
  table.cache_index_and_filter_blocks = true;
  table.pin_l0_filter_and_index_blocks_in_cache = true;
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  table.format_version = 6;

  rocksdb::Options options;
  options.create_if_missing = true;
  options.compression = rocksdb::kLZ4Compression;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.write_buffer_size = memory_bytes / 4;
  options.arena_block_size = std::size_t{256} << 10;
  options.write_buffer_manager = std::make_shared<rocksdb::WriteBufferManager>(memory_bytes / 2, table.block_cache);
  options.max_open_files = 64;
  options.info_log_level = rocksdb::WARN_LEVEL;
  options.keep_log_file_num = 2;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  return options;
}

// What a disk and its cursors know of their database's faults.
struct Health {
  void check(const rocksdb::Status& status) {
    if (status.ok()) return;
    damaged = status.IsCorruption() || status.IsPathNotFound();
    if (damaged) throw DiskDamaged(fmt::format("the state in {} is corrupt: {}", path, status.ToString()));
    throw SystemFault(fmt::format(
        "the state in {} cannot be used: {}. Nothing is lost: make room or mend the disk, or choose another "
        "--state-dir, and run again",
        path, status.ToString()));
  }

  std::string path;
  bool damaged = false;
};

class RocksCursor final : public Disk::Cursor {
 public:
  RocksCursor(rocksdb::DB* db, Health& health, std::string_view prefix)
      : health_(health), low_(prefix), high_(after_prefix(prefix)), low_slice_(low_), high_slice_(high_) {
    if (db == nullptr) return;
    rocksdb::ReadOptions options;
    options.iterate_lower_bound = &low_slice_;
    if (!high_.empty()) options.iterate_upper_bound = &high_slice_;
    iterator_.reset(db->NewIterator(options));
  }

  void seek(std::string_view key) {
    if (iterator_) iterator_->Seek(key);
  }
  void seek_to_last() {
    if (iterator_) iterator_->SeekToLast();
  }

  [[nodiscard]] bool valid() const override {
    if (!iterator_) return false;
    if (iterator_->Valid()) return true;
    health_.check(iterator_->status());
    return false;
  }
  [[nodiscard]] std::string_view key() const override { return iterator_->key().ToStringView(); }
  [[nodiscard]] std::string_view value() const override { return iterator_->value().ToStringView(); }
  void next() override { iterator_->Next(); }

 private:
  Health& health_;
  std::string low_;
  std::string high_;
  rocksdb::Slice low_slice_;
  rocksdb::Slice high_slice_;
  std::unique_ptr<rocksdb::Iterator> iterator_;
};

class RocksDisk final : public Disk {
 public:
  RocksDisk(RocksDisks::Shared& shared, std::string name) : shared_(shared), name_(std::move(name)) {
    if (shared_.directory) open();
  }

  std::optional<std::string> get(std::string_view key) override {
    if (!db_) return std::nullopt;
    std::string value;
    const rocksdb::Status status = db_->Get({}, key, &value);
    if (status.IsNotFound()) return std::nullopt;
    health_.check(status);
    return value;
  }

  std::unique_ptr<Cursor> scan(std::string_view prefix, std::string_view from) override {
    auto cursor = std::make_unique<RocksCursor>(db_.get(), health_, prefix);
    cursor->seek(from);
    return cursor;
  }

  std::optional<std::string> last_key(std::string_view prefix) override {
    RocksCursor cursor(db_.get(), health_, prefix);
    cursor.seek_to_last();
    return cursor.valid() ? std::optional(std::string(cursor.key())) : std::nullopt;
  }

  void write(const Changes& changes) override {
    if (!db_) open();
    rocksdb::WriteBatch batch(changes.bytes());
    changes.for_each([&](std::string_view key, std::optional<std::string_view> value) {
      health_.check(value ? batch.Put(key, *value) : batch.Delete(key));
    });
    rocksdb::WriteOptions options;
    options.disableWAL = true;  // The changelog is the log.
    health_.check(db_->Write(options, &batch));
  }

  void flush() override {
    rocksdb::FlushOptions options;
    options.wait = false;
    if (db_) health_.check(db_->Flush(options));
  }

  [[nodiscard]] bool damaged() const override { return health_.damaged; }

  void clear() override {
    if (!db_) return;
    db_.reset();
    std::filesystem::remove_all(health_.path);
    open();
  }

 private:
  void open() {
    health_ = {shared_.root() / name_};
    try {
      health_.check(rocksdb::DB::Open(shared_.options, health_.path, &db_));
    } catch (const DiskDamaged& damage) {
      log::warning(fmt::format("rebuilding task {} from its changelog: {}", name_, damage.what()));
      std::filesystem::remove_all(health_.path);
      health_.damaged = false;
      health_.check(rocksdb::DB::Open(shared_.options, health_.path, &db_));
    }
  }

  RocksDisks::Shared& shared_;
  std::string name_;
  Health health_;
  std::unique_ptr<rocksdb::DB> db_;
};

}  // namespace

RocksDisks::RocksDisks(const std::optional<std::filesystem::path>& directory, std::size_t memory_bytes)
    : shared_(std::make_unique<Shared>()) {
  shared_->directory = directory;
  if (directory) shared_->lock.emplace(*directory);
  shared_->options = make_options(memory_bytes);
  shared_->options.avoid_flush_during_shutdown = !directory;
}

RocksDisks::~RocksDisks() = default;

std::unique_ptr<Disk> RocksDisks::open(const std::string& task) { return std::make_unique<RocksDisk>(*shared_, task); }

}  // namespace millrace::detail
