#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include <millrace/state/disk.hpp>

namespace millrace::detail {

/// One RocksDB for each task, without a write-ahead log, all within one memory budget. Must outlive its disks.
class RocksDisks final : public Disks {
 public:
  /// Keeps the databases in `directory`, which it locks against other processes. Without a directory they are
  /// temporary, and none is created before its first write. It raises the process's limit of open files. Throws
  /// `Error`.
  RocksDisks(const std::optional<std::filesystem::path>& directory, std::size_t memory_bytes);
  ~RocksDisks() override;

  std::unique_ptr<Disk> open(const std::string& task) override;

  struct Shared;

 private:
  std::unique_ptr<Shared> shared_;
};

}  // namespace millrace::detail
