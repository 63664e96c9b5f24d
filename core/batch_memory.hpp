#pragma once

#include <memory>
#include <memory_resource>
#include <span>
#include <string_view>

#include <millrace/core/headers.hpp>

namespace millrace::detail {

/// Records refer to their bytes and headers through views, so something must own that memory. This arena owns it for
/// all the records of one batch, and frees it all at once in `clear`. It runs no destructors.
class BatchMemory {
 public:
  /// Returns uninitialized room for `count` objects.
  template <class T>
  std::span<T> allocate(std::size_t count) {
    return {std::pmr::polymorphic_allocator<T>(&arena_).allocate(count), count};
  }

  /// Copies `items` into the arena, and returns the copy.
  template <class T>
  std::span<T> keep(std::span<const T> items) {
    const std::span<T> copy = allocate<T>(items.size());
    std::uninitialized_copy(items.begin(), items.end(), copy.begin());
    return copy;
  }

  std::string_view keep(std::string_view text) { return {keep<char>(text).data(), text.size()}; }

  /// Copies the headers together with their names and values.
  std::span<const Header> keep_headers(std::span<const Header> headers) {
    const std::span<Header> copies = keep(headers);
    for (auto& [name, value] : copies) {
      name = keep(name);
      if (value) value = keep(*value);
    }
    return copies;
  }

  void clear() { arena_.release(); }

 private:
  std::pmr::monotonic_buffer_resource arena_{std::size_t{16} << 10};
};

}  // namespace millrace::detail
