// The file is a series of blocks, and the blocks of each partition form a chain:
//
//   next     8 bytes   where the partition's next block starts, or -1
//   size     8 bytes   the size of the entries
//   entries
//
// Numbers are in the machine's byte order, because the file never outlives the process.

#include <millrace/connectors/files/spool.hpp>

#include <cerrno>
#include <cstring>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <millrace/core/error.hpp>
#include <millrace/core/temporary_directory.hpp>

namespace millrace::detail::files {
namespace {

constexpr std::size_t block_bytes = std::size_t{32} << 10;

struct BlockHead {
  std::int64_t next = 0;
  std::size_t size = 0;
};

template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

[[noreturn]] void fail(std::string_view action, int cause) {
  throw SystemFault(fmt::format("cannot {} a temporary file: {}; set TMPDIR to a writable directory with enough room",
                                action, std::strerror(cause)));
}

}  // namespace

Spool::Spool() {
  const TemporaryDirectory directory;
  file_.reset(::open((directory.path() / "spool").c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file_) fail("create", errno);
}

void Spool::append(std::size_t partition, std::string_view entry) {
  if (partition >= partitions_.size()) partitions_.resize(partition + 1);
  Partition& chosen = partitions_[partition];
  if (chosen.pending.size() + entry.size() > block_bytes) {
    write_block(chosen, chosen.pending);
    chosen.pending.clear();
  }
  if (entry.size() > block_bytes) {
    write_block(chosen, entry);
  } else {
    chosen.pending += entry;
  }
}

void Spool::seal() {
  for (Partition& partition : partitions_) {
    write_block(partition, partition.pending);
    std::string().swap(partition.pending);
  }
}

void Spool::write_block(Partition& partition, std::string_view entries) {
  if (entries.empty()) return;
  const std::int64_t at = size_;
  write_at(at, bytes_of(BlockHead{.next = none, .size = entries.size()}));
  write_at(at + std::int64_t{sizeof(BlockHead)}, entries);
  if (partition.last_block == none) {
    partition.first_block = at;
  } else {
    write_at(partition.last_block, bytes_of(at));
  }
  partition.last_block = at;
  partition.bytes += std::ssize(entries);
  size_ += std::int64_t{sizeof(BlockHead)} + std::ssize(entries);
}

void Spool::write_at(std::int64_t at, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::pwrite(file_.get(), bytes.data(), bytes.size(), at);
    if (count < 0) fail("write", errno);
    bytes.remove_prefix(count);
    at += count;
  }
}

void Spool::read_at(std::int64_t at, void* into, std::size_t size) const {
  const ssize_t count = ::pread(file_.get(), into, size, at);
  if (count != static_cast<ssize_t>(size)) fail("read", count < 0 ? errno : EIO);
}

Spool::Cursor::Cursor(const Spool& spool, std::size_t partition)
    : spool_(&spool), at_(partition < spool.partitions() ? spool.partitions_[partition].first_block : none) {}

std::string_view Spool::Cursor::next() {
  if (at_ == none) return {};
  BlockHead head;
  spool_->read_at(at_, &head, sizeof head);
  if (block_.capacity() > 2 * block_bytes) std::string().swap(block_);
  block_.resize(head.size);
  spool_->read_at(at_ + std::int64_t{sizeof head}, block_.data(), head.size);
  at_ = head.next;
  return block_;
}

}  // namespace millrace::detail::files
