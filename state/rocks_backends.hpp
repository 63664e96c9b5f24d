#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include <millrace/state/state_backend.hpp>

namespace millrace::detail {

/// Opens one RocksDB database for each task. The databases have no write-ahead log, and share one memory budget. This
/// object must outlive the backends that it opens.
class RocksBackends final : public StateBackends {
 public:
  /// Keeps the databases in `directory`, and locks it against other processes. Without a directory, the databases are
  /// temporary, and each is created only at its first write. Also raises the process's limit of open files. Throws
  /// `Error` if the directory cannot be used.
  RocksBackends(const std::optional<std::filesystem::path>& directory, std::size_t memory_bytes);
  ~RocksBackends() override;

  std::unique_ptr<StateBackend> open(const std::string& task) override;

  struct Shared;

 private:
  std::unique_ptr<Shared> shared_;
};

}  // namespace millrace::detail
