#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include <millrace/state/state_backend.hpp>

namespace millrace::detail {

/// One RocksDB for each task, without a write-ahead log, all within one memory budget. Must outlive its disks.
class RocksBackends final : public StateBackends {
 public:
  /// Keeps the databases in `directory`, which it locks against other processes. Without a directory they are
  /// temporary, and none is created before its first write. It raises the process's limit of open files. Throws
  /// `Error`.
  RocksBackends(const std::optional<std::filesystem::path>& directory, std::size_t memory_bytes);
  ~RocksBackends() override;

  std::unique_ptr<StateBackend> open(const std::string& task) override;

  struct Shared;

 private:
  std::unique_ptr<Shared> shared_;
};

}  // namespace millrace::detail
