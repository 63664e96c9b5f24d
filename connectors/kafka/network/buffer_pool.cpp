#include <millrace/connectors/kafka/network/buffer_pool.hpp>

#include <algorithm>
#include <bit>

namespace millrace::detail::kafka {
namespace {

// There are four sizes between two powers of two. Buffers are then likely to fit again, and waste at most a fifth.
std::size_t size_class_of(std::size_t size) {
  const std::size_t step = std::max<std::size_t>(std::bit_floor(size) / 4, 1024);
  return std::max<std::size_t>(1, (size + step - 1) / step) * step;
}

}  // namespace

BufferPool::Buffer BufferPool::take(std::size_t size) {
  size = size_class_of(size);
  Bytes bytes;
  const std::scoped_lock lock(mutex_);
  if (const auto fitting = spare_.lower_bound(size); fitting != spare_.end() && fitting->first < 2 * size) {
    size = fitting->first;
    bytes = std::move(spare_.extract(fitting).mapped());
    spare_bytes_ -= size;
  } else {
    bytes = std::make_unique_for_overwrite<char[]>(size);
  }
  in_use_ += size;
  trim();
  Buffer buffer;
  buffer.bytes_ = {bytes.release(), {this, size}};
  return buffer;
}

// Among buffers of one size, the last one back is taken first, because it is the likeliest to be in the CPU's caches.
void BufferPool::give_back(char* bytes, std::size_t size) noexcept {
  const std::scoped_lock lock(mutex_);
  in_use_ -= size;
  spare_.emplace_hint(spare_.lower_bound(size), size, bytes);
  spare_bytes_ += size;
  trim();
}

void BufferPool::trim() {
  while (spare_bytes_ > available()) spare_bytes_ -= spare_.extract(std::prev(spare_.end())).key();
}

}  // namespace millrace::detail::kafka
