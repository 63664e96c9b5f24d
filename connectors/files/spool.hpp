#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <boost/scope/unique_fd.hpp>

namespace millrace::detail::files {

/// Some data must be kept until the end of a file, and may not fit in memory. A spool keeps such entries on disk, in
/// any number of partitions. Each partition returns its entries in order, one block of whole entries at a time.
///
/// All partitions share one unlinked file, so they need only one descriptor, and a killed process leaves nothing
/// behind.
class Spool {
 public:
  Spool();

  void append(std::size_t partition, std::string_view entry);

  /// Writes what is still in memory. Call it before reading.
  void seal();

  [[nodiscard]] std::size_t partitions() const { return partitions_.size(); }
  [[nodiscard]] std::int64_t bytes_in(std::size_t partition) const { return partitions_[partition].bytes; }

  /// Reads one partition. It must not outlive the spool.
  class Cursor {
   public:
    Cursor(const Spool& spool, std::size_t partition);

    /// Returns the next block, which is valid until the next call. The block is empty at the end.
    std::string_view next();

   private:
    const Spool* spool_;
    std::int64_t at_;
    std::string block_;
  };

 private:
  static constexpr std::int64_t none = -1;

  struct Partition {
    std::string pending;
    std::int64_t first_block = none;
    std::int64_t last_block = none;
    std::int64_t bytes = 0;
  };

  void write_block(Partition& partition, std::string_view entries);
  void write_at(std::int64_t at, std::string_view bytes);
  void read_at(std::int64_t at, void* into, std::size_t size) const;

  boost::scope::unique_fd file_;
  std::int64_t size_ = 0;
  std::vector<Partition> partitions_;
};

}  // namespace millrace::detail::files
