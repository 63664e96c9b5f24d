#pragma once

#include <memory>
#include <memory_resource>
#include <span>
#include <string_view>

#include <millrace/core/headers.hpp>

namespace millrace::detail {

/// Holds what the records of one batch point to.
class BatchMemory {
 public:
  template <class T>
  std::span<T> allocate(std::size_t count) {
    return {std::pmr::polymorphic_allocator<T>(&arena_).allocate(count), count};
  }

  template <class T>
  std::span<T> keep(std::span<const T> items) {
    const std::span<T> copy = allocate<T>(items.size());
    std::uninitialized_copy(items.begin(), items.end(), copy.begin());
    return copy;
  }

  std::string_view keep(std::string_view text) { return {keep<char>(text).data(), text.size()}; }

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
