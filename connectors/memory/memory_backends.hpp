#pragma once

#include <map>
#include <string>

#include <millrace/state/state_backend.hpp>

namespace millrace::detail {

/// Tests need to crash a worker's state at will, without real disks. This class provides state backends in memory that
/// lose in a crash what RocksDB would lose. It must outlive the backends that it opens.
class MemoryBackends final : public StateBackends {
 public:
  using Entries = std::map<std::string, std::string, std::less<>>;
  struct Contents {
    Entries written;
    Entries flushed;
  };

  std::unique_ptr<StateBackend> open(const std::string& task) override;

  /// Undoes every write since each backend's last flush.
  void crash();
  /// Removes everything.
  void wipe();

  [[nodiscard]] const std::map<std::string, Contents>& tasks() const { return tasks_; }
  /// The number of lookups and scans so far.
  [[nodiscard]] std::size_t reads() const { return reads_; }

 private:
  std::map<std::string, Contents> tasks_;
  std::size_t reads_ = 0;
};

}  // namespace millrace::detail
