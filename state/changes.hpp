#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <millrace/codec/binary/wire.hpp>

namespace millrace::detail {

/// A list of puts and deletes, in order. A commit collects its changes here, and writes them first to the changelog and
/// then to the state backend.
class Changes {
 public:
  /// A null value deletes the key.
  void add(std::string_view key, std::optional<std::string_view> value) {
    wire::append_bytes(key, packed_);
    packed_.push_back(value ? 1 : 0);
    if (value) wire::append_bytes(*value, packed_);
    ++size_;
  }

  void append(const Changes& later) {
    packed_.append(later.packed_);
    size_ += later.size_;
  }

  void reserve(std::size_t bytes) { packed_.reserve(bytes); }

  /// Calls `visit(key, optional value)` for each change, in order.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (wire::Reader reader(packed_); !reader.done();) visit_one(reader, visit);
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t bytes() const { return packed_.size(); }

 private:
  friend class SortedChanges;

  template <class Visit>
  static void visit_one(wire::Reader& reader, const Visit& visit) {
    const std::string_view key = reader.bytes();
    visit(key, reader.byte() != 0 ? std::optional(reader.bytes()) : std::nullopt);
  }

  std::string packed_;
  std::size_t size_ = 0;
};

}  // namespace millrace::detail
