#include <millrace/state/rocks_files.hpp>

#include <memory>
#include <string>

#include <rocksdb/env.h>
#include <rocksdb/file_system.h>

namespace millrace::detail {
namespace {

using rocksdb::FileOptions;
using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

// A smaller table file is soon in the block cache and is then seldom read, so it is reopened for each read.
constexpr std::uint64_t least_bytes_kept_open = std::uint64_t{256} << 10;

class ReopenedDirectory final : public rocksdb::FSDirectory {
 public:
  ReopenedDirectory(rocksdb::FileSystem& files, std::string path) : files_(files), path_(std::move(path)) {}

  IOStatus Fsync(const IOOptions& options, IODebugContext* debug) override {
    std::unique_ptr<FSDirectory> directory;
    const IOStatus opened = files_.NewDirectory(path_, options, &directory, debug);
    return opened.ok() ? directory->Fsync(options, debug) : opened;
  }
  IOStatus Close(const IOOptions& /*options*/, IODebugContext* /*debug*/) override { return IOStatus::OK(); }

 private:
  rocksdb::FileSystem& files_;
  std::string path_;
};

class ReopenedTable final : public rocksdb::FSRandomAccessFile {
 public:
  ReopenedTable(rocksdb::FileSystem& files, std::string path) : files_(files), path_(std::move(path)) {}

  IOStatus Read(std::uint64_t offset, std::size_t size, const IOOptions& options, rocksdb::Slice* result, char* scratch,
                IODebugContext* debug) const override {
    std::unique_ptr<FSRandomAccessFile> file;
    const IOStatus opened = files_.NewRandomAccessFile(path_, FileOptions(), &file, debug);
    return opened.ok() ? file->Read(offset, size, options, result, scratch, debug) : opened;
  }

 private:
  rocksdb::FileSystem& files_;
  std::string path_;
};

class DiscardedLog final : public rocksdb::FSWritableFile {
 public:
  using FSWritableFile::Append;
  IOStatus Append(const rocksdb::Slice& /*data*/, const IOOptions& /*options*/, IODebugContext* /*debug*/) override {
    return IOStatus::OK();
  }
  IOStatus Close(const IOOptions& /*options*/, IODebugContext* /*debug*/) override { return IOStatus::OK(); }
  IOStatus Flush(const IOOptions& /*options*/, IODebugContext* /*debug*/) override { return IOStatus::OK(); }
  IOStatus Sync(const IOOptions& /*options*/, IODebugContext* /*debug*/) override { return IOStatus::OK(); }
  std::uint64_t GetFileSize(const IOOptions& /*options*/, IODebugContext* /*debug*/) override { return 0; }
};

// Skips the syncs of the OPTIONS file, which is never read when a database is opened again.
class UnsyncedFile final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  using FSWritableFileOwnerWrapper::FSWritableFileOwnerWrapper;
  IOStatus Sync(const IOOptions& /*options*/, IODebugContext* /*debug*/) override { return IOStatus::OK(); }
  IOStatus Fsync(const IOOptions& /*options*/, IODebugContext* /*debug*/) override { return IOStatus::OK(); }
};

class FewDescriptors final : public rocksdb::FileSystemWrapper {
 public:
  FewDescriptors() : FileSystemWrapper(FileSystem::Default()) {}
  [[nodiscard]] const char* Name() const override { return "millrace.files"; }

  // RocksDB does not ask to unlock a null lock.
  IOStatus LockFile(const std::string& /*path*/, const IOOptions& /*options*/, rocksdb::FileLock** lock,
                    IODebugContext* /*debug*/) override {
    *lock = nullptr;
    return IOStatus::OK();
  }

  IOStatus NewDirectory(const std::string& path, const IOOptions& /*options*/,
                        std::unique_ptr<rocksdb::FSDirectory>* result, IODebugContext* /*debug*/) override {
    *result = std::make_unique<ReopenedDirectory>(*target(), path);
    return IOStatus::OK();
  }

  IOStatus NewRandomAccessFile(const std::string& path, const FileOptions& options,
                               std::unique_ptr<rocksdb::FSRandomAccessFile>* result, IODebugContext* debug) override {
    std::uint64_t size = 0;
    if (!target()->GetFileSize(path, options.io_options, &size, debug).ok() || size >= least_bytes_kept_open)
      return target()->NewRandomAccessFile(path, options, result, debug);
    *result = std::make_unique<ReopenedTable>(*target(), path);
    return IOStatus::OK();
  }

  IOStatus NewWritableFile(const std::string& path, const FileOptions& options,
                           std::unique_ptr<rocksdb::FSWritableFile>* result, IODebugContext* debug) override {
    IOStatus created = target()->NewWritableFile(path, options, result, debug);
    if (!created.ok()) return created;
    const std::string_view name = std::string_view(path).substr(path.rfind('/') + 1);
    if (name.ends_with(".log")) *result = std::make_unique<DiscardedLog>();
    if (name.starts_with("OPTIONS-")) *result = std::make_unique<UnsyncedFile>(std::move(*result));
    return created;
  }
};

}  // namespace

std::unique_ptr<rocksdb::Env> rocks_environment() {
  return rocksdb::NewCompositeEnv(std::make_shared<FewDescriptors>());
}

}  // namespace millrace::detail
