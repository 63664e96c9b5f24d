#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace millrace {

/// A Kafka header. Its value may be null, and a name may repeat.
struct Header {
  std::string_view name;
  std::optional<std::string_view> value;
};

namespace detail {

/// Unpacks a record's headers on demand. The headers stay valid until `headers_of` is called for another record.
class HeaderSource {
 public:
  virtual ~HeaderSource() = default;
  virtual std::span<const Header> headers_of(const void* record) = 0;
};

}  // namespace detail

/// A view of a record's headers, as a range of `Header`.
///
/// Unpacking headers costs as much as decoding a small record, even when there are none. So they are unpacked only when
/// the view is used.
class Headers {
 public:
  Headers() = default;
  Headers(std::span<const Header> headers) : data_(headers.data()), size_(headers.size()) {}
  Headers(detail::HeaderSource& source, const void* record) : source_(&source), data_(record) {}

  [[nodiscard]] std::span<const Header> all() const {
    return source_ != nullptr ? source_->headers_of(data_) : std::span(static_cast<const Header*>(data_), size_);
  }
  [[nodiscard]] const Header* begin() const { return all().data(); }
  [[nodiscard]] const Header* end() const { return begin() + size(); }
  [[nodiscard]] std::size_t size() const { return all().size(); }
  [[nodiscard]] bool empty() const { return all().empty(); }

  /// Returns the value of the last header with this name. Returns nothing if there is no such header, or its value is
  /// null.
  [[nodiscard]] std::optional<std::string_view> last(std::string_view name) const {
    std::optional<std::string_view> value;
    for (const Header& each : all()) {
      if (each.name == name) value = each.value;
    }
    return value;
  }

 private:
  detail::HeaderSource* source_ = nullptr;
  const void* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace millrace
