#include <millrace/state/rocks_backends.hpp>

#include <atomic>
#include <mutex>
#include <set>

#include <fmt/format.h>
#include <rocksdb/db.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/write_buffer_manager.h>

#include <millrace/core/error.hpp>
#include <millrace/core/log.hpp>
#include <millrace/core/open_files.hpp>
#include <millrace/core/temporary_directory.hpp>
#include <millrace/state/directory_lock.hpp>
#include <millrace/state/rocks_files.hpp>
#include <millrace/state/rocks_options.hpp>
#include <millrace/state/rocks_snapshots.hpp>
#include <millrace/state/sorted_changes.hpp>

namespace millrace::detail {
namespace {

// Changes of at least this size are written straight to a table file, bypassing the memtable. That costs a few syncs,
// but only a third of the work for each entry.
constexpr std::size_t min_ingested_bytes = std::size_t{512} << 10;
// The most that `load` buffers. The limit keeps the step that sorts and writes the buffer short.
constexpr std::size_t max_buffered_bytes = std::size_t{16} << 20;
// Smaller loads, such as those of a standby that has caught up, are not worth buffering.
constexpr std::size_t min_buffered_bytes = std::size_t{16} << 10;
// RocksDB waits for compaction only on writes to the memtable. So once level 0 has this many files, all changes go
// through the memtable.
constexpr std::uint64_t max_level0_files = 16;

std::uint64_t numeric_property(rocksdb::DB& db, const std::string& property) {
  std::string text;
  return db.GetProperty(property, &text) ? std::stoull(text) : 0;
}

}  // namespace

struct RocksBackends::Shared {
  std::filesystem::path root() {
    if (directory) return *directory;
    if (!temporary) temporary.emplace();
    return temporary->path();
  }

  // Flushes the largest memtable when the memtables use too much of the budget. Left to itself, RocksDB would flush the
  // database that is being written, however little that holds, and never an idle one.
  void limit_memtables() {
    const rocksdb::WriteBufferManager& memtables = *options.write_buffer_manager;
    if (memtables.mutable_memtable_memory_usage() <= memtables.buffer_size() / 3) return;
    const std::scoped_lock guard(mutex);
    rocksdb::DB* fullest = std::ranges::max(databases, {}, [](rocksdb::DB* db) {
      return numeric_property(*db, rocksdb::DB::Properties::kCurSizeActiveMemTable);
    });
    rocksdb::FlushOptions how;
    how.wait = memtables.memory_usage() > memtables.buffer_size() / 2;
    fullest->Flush(how).PermitUncheckedError();  // The database's owner sees any error at its next write.
  }

  std::optional<std::filesystem::path> directory;
  std::optional<DirectoryLock> lock;
  std::optional<TemporaryDirectory> temporary;
  std::unique_ptr<rocksdb::Env> environment = rocks_environment();
  rocksdb::Options options;
  /// The bytes that all backends together may buffer in `load`, and the number of backends that are buffering.
  std::size_t load_bytes = 0;
  std::atomic<std::size_t> loading = 0;
  std::mutex mutex;
  std::set<rocksdb::DB*> databases;
};

namespace {

// Turns RocksDB's errors into exceptions, and remembers whether the database is corrupt. A backend shares this with its
// cursors.
struct Health {
  void check(const rocksdb::Status& status) {
    if (status.ok()) return;
    // RocksDB may call a file corrupt that it merely could not open.
    if (const std::string advice = open_file_advice(status.ToString()); !advice.empty())
      throw SystemFault(fmt::format("the state in {} cannot be used: {}. {}", path, status.ToString(), advice));
    damaged = status.IsCorruption() || status.IsPathNotFound();
    if (damaged) throw CorruptState(fmt::format("the state in {} is corrupt: {}", path, status.ToString()));
    throw SystemFault(
        fmt::format("the state in {} cannot be used: {}. Nothing is lost: make room or fix the disk, and run again",
                    path, status.ToString()));
  }

  std::string path;
  bool damaged = false;
};

class RocksCursor : public StateBackend::Cursor {
 public:
  explicit RocksCursor(Health& health) : health_(health) {}

  [[nodiscard]] bool valid() const override {
    if (!iterator) return false;
    if (iterator->Valid()) return true;
    health_.check(iterator->status());
    return false;
  }
  [[nodiscard]] std::string_view key() const override { return iterator->key().ToStringView(); }
  [[nodiscard]] std::string_view value() const override { return iterator->value().ToStringView(); }
  void next() override { iterator->Next(); }

  /// Null if there is no database yet.
  std::unique_ptr<rocksdb::Iterator> iterator;

 private:
  Health& health_;
};

class PrefixCursor final : public RocksCursor {
 public:
  PrefixCursor(rocksdb::DB* db, Health& health, std::string_view prefix)
      : RocksCursor(health), low_(prefix), high_(after_prefix(prefix)), low_slice_(low_), high_slice_(high_) {
    if (db == nullptr) return;
    rocksdb::ReadOptions options;
    options.total_order_seek = true;
    options.iterate_lower_bound = &low_slice_;
    if (!high_.empty()) options.iterate_upper_bound = &high_slice_;
    iterator.reset(db->NewIterator(options));
  }
  ~PrefixCursor() override { iterator.reset(); }

 private:
  std::string low_;
  std::string high_;
  rocksdb::Slice low_slice_;
  rocksdb::Slice high_slice_;
};

// Borrows the backend's iterator that stops at the end of a group, and hands it back for the next `scan_group`.
class GroupCursor final : public RocksCursor {
 public:
  GroupCursor(std::unique_ptr<rocksdb::Iterator>& spare, Health& health) : RocksCursor(health), spare_(spare) {
    iterator = std::move(spare);
  }
  ~GroupCursor() override { spare_ = std::move(iterator); }

 private:
  std::unique_ptr<rocksdb::Iterator>& spare_;
};

class RocksBackend final : public StateBackend {
 public:
  RocksBackend(RocksBackends::Shared& shared, std::string name) : shared_(shared), name_(std::move(name)) {
    if (shared_.directory) open();
  }

  ~RocksBackend() override {
    try {
      write_buffered();
    } catch (const std::exception& error) {
      log::warning(error.what());
    }
    close();
  }

  std::optional<std::string> get(std::string_view key) override {
    write_buffered();
    if (!db_) return std::nullopt;
    std::string value;
    const rocksdb::Status status = db_->Get({}, key, &value);
    if (status.IsNotFound()) return std::nullopt;
    health_.check(status);
    return value;
  }

  std::unique_ptr<Cursor> scan(std::string_view prefix, std::string_view from) override {
    write_buffered();
    auto cursor = std::make_unique<PrefixCursor>(db_.get(), health_, prefix);
    if (db_) cursor->iterator->Seek(from);
    return cursor;
  }

  std::unique_ptr<Cursor> scan_group(std::string_view from) override {
    write_buffered();
    if (!db_ || !group_is_filtered(from)) return StateBackend::scan_group(from);
    if (!group_iterator_) {
      rocksdb::ReadOptions options;
      options.prefix_same_as_start = true;
      group_iterator_.reset(db_->NewIterator(options));
    }
    group_iterator_->Seek(from);
    return std::make_unique<GroupCursor>(group_iterator_, health_);
  }

  std::optional<std::string> last_key(std::string_view prefix) override {
    write_buffered();
    PrefixCursor cursor(db_.get(), health_, prefix);
    if (db_) cursor.iterator->SeekToLast();
    return cursor.valid() ? std::optional(std::string(cursor.key())) : std::nullopt;
  }

  std::shared_ptr<const Snapshot> snapshot() override {
    write_buffered();
    return snapshots_->take();
  }

  void write(const Changes& changes) override {
    write_buffered();
    store(changes);
  }

  void load(const Changes& changes) override {
    if (!buffered_) {
      if (changes.bytes() < min_buffered_bytes) return store(changes);
      ++shared_.loading;
      buffered_.emplace().reserve(buffer_limit() + changes.bytes());
    }
    buffered_->append(changes);
    if (buffered_->bytes() + changes.bytes() >= buffer_limit()) write_buffered();
  }

  void flush() override {
    write_buffered();
    if (db_) flush_memtable(false);
  }

  void sync() override {
    write_buffered();
    if (db_) flush_memtable(true);
  }

  [[nodiscard]] bool damaged() const override { return health_.damaged; }

  void clear() override {
    std::ignore = take_buffered();
    if (health_.path.empty()) return;
    close();
    std::filesystem::remove_all(health_.path);
    open();
  }

 private:
  [[nodiscard]] std::size_t buffer_limit() const {
    return std::min(max_buffered_bytes, shared_.load_bytes / shared_.loading);
  }

  std::optional<Changes> take_buffered() {
    if (buffered_) --shared_.loading;
    return std::exchange(buffered_, std::nullopt);
  }

  void write_buffered() {
    if (buffered_) store(take_buffered().value());
  }

  void store(const Changes& changes) {
    if (!db_) open();
    group_iterator_.reset();
    const SortedChanges sorted(changes);
    if (changes.bytes() >= min_ingested_bytes &&
        numeric_property(*db_, rocksdb::DB::Properties::kNumFilesAtLevelPrefix + "0") < max_level0_files) {
      return add_file(sorted);
    }
    rocksdb::WriteBatch batch(changes.bytes());
    sorted.for_each([&](std::string_view key, std::optional<std::string_view> value) {
      health_.check(value ? batch.Put(key, *value) : batch.Delete(key));
    });
    rocksdb::WriteOptions options;
    options.disableWAL = true;  // The changelog is the log.
    health_.check(db_->Write(options, &batch));
    shared_.limit_memtables();
  }

  void add_file(const SortedChanges& sorted) {
    // A file that a crash left at this path may be a hard link to a live table file, so it must not be overwritten.
    const std::string path = health_.path + "/incoming";
    shared_.options.env->DeleteFile(path).PermitUncheckedError();
    rocksdb::SstFileWriter file(rocksdb::EnvOptions(shared_.options), shared_.options, nullptr, false);
    health_.check(file.Open(path));
    sorted.for_each([&](std::string_view key, std::optional<std::string_view> value) {
      health_.check(value ? file.Put(key, *value) : file.Delete(key));
    });
    health_.check(file.Finish());

    flush_memtable(true);  // Otherwise a crash could keep these changes and lose earlier ones.
    rocksdb::IngestExternalFileOptions options;
    options.move_files = true;
    health_.check(db_->IngestExternalFile({path}, options));
  }

  void flush_memtable(bool wait) {
    group_iterator_.reset();
    rocksdb::FlushOptions options;
    options.wait = wait;
    options.allow_write_stall = true;
    health_.check(db_->Flush(options));
  }

  void open() {
    health_ = {shared_.root() / name_};
    try {
      health_.check(rocksdb::DB::Open(shared_.options, health_.path, &db_));
    } catch (const CorruptState& damage) {
      log::warning(fmt::format("rebuilding task {} from its changelog: {}", name_, damage.what()));
      std::filesystem::remove_all(health_.path);
      health_.damaged = false;
      health_.check(rocksdb::DB::Open(shared_.options, health_.path, &db_));
    }
    snapshots_.emplace(db_.get());
    const std::scoped_lock guard(shared_.mutex);
    shared_.databases.insert(db_.get());
  }

  void close() {
    snapshots_.emplace(nullptr);
    group_iterator_.reset();
    {
      const std::scoped_lock guard(shared_.mutex);
      shared_.databases.erase(db_.get());
    }
    db_.reset();
  }

  RocksBackends::Shared& shared_;
  std::string name_;
  Health health_;
  std::unique_ptr<rocksdb::DB> db_;
  std::optional<RocksSnapshots> snapshots_{nullptr};
  /// Reused by `scan_group` until the next write, because creating an iterator costs more than a seek.
  std::unique_ptr<rocksdb::Iterator> group_iterator_;
  /// The changes that `load` has buffered, to write them together.
  std::optional<Changes> buffered_;
};

}  // namespace

RocksBackends::RocksBackends(const std::optional<std::filesystem::path>& directory, std::size_t memory_bytes)
    : shared_(std::make_unique<Shared>()) {
  raise_open_file_limit();
  shared_->directory = directory;
  if (directory) shared_->lock.emplace(*directory);
  shared_->load_bytes = memory_bytes / 4;
  shared_->options = rocks_options(memory_bytes - shared_->load_bytes);
  shared_->options.env = shared_->environment.get();
  shared_->options.avoid_flush_during_shutdown = !directory;
}

RocksBackends::~RocksBackends() = default;

std::unique_ptr<StateBackend> RocksBackends::open(const std::string& task) {
  return std::make_unique<RocksBackend>(*shared_, task);
}

}  // namespace millrace::detail
