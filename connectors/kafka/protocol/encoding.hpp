#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include <boost/endian/conversion.hpp>

#include <millrace/codec/binary/wire.hpp>

// The primitive types of Kafka's protocol. Newer versions of each message are "flexible": their lengths are varints,
// and each structure ends in a list of tagged fields.
namespace millrace::detail::kafka {

/// Bytes from a broker do not follow the protocol.
class Malformed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Writes the fields of a message.
class FieldWriter {
 public:
  explicit FieldWriter(bool flexible) : flexible_(flexible) {}

  template <std::signed_integral T>
  void number(T value) {
    boost::endian::native_to_big_inplace(value);
    raw({reinterpret_cast<const char*>(&value), sizeof value});
  }
  void raw(std::string_view bytes) { bytes_.append(bytes); }
  void string(std::string_view text) {
    length<std::int16_t>(text.size());
    raw(text);
  }
  void bytes(std::string_view content) {
    length<std::int32_t>(content.size());
    raw(content);
  }
  /// Starts an array. Its elements must follow.
  void array(std::size_t size) { length<std::int32_t>(size); }
  void end_structure() {
    if (flexible_) bytes_.push_back(0);
  }

  [[nodiscard]] std::string take() { return std::move(bytes_); }

 private:
  template <class Fixed>
  void length(std::size_t size) {
    flexible_ ? wire::append_varint(size + 1, bytes_) : number(static_cast<Fixed>(size));
  }

  bool flexible_;
  std::string bytes_;
};

/// Reads the fields of a message or a record. It returns views into its input, and throws `Malformed` rather than read
/// past the end.
class FieldReader {
 public:
  FieldReader() = default;
  explicit FieldReader(std::string_view bytes, bool flexible = false)
      : at_(bytes.data()), end_(bytes.data() + bytes.size()), flexible_(flexible) {}

  [[nodiscard]] std::string_view rest() const { return {at_, static_cast<std::size_t>(end_ - at_)}; }

  std::string_view raw(std::uint64_t size) {
    if (size > static_cast<std::uint64_t>(end_ - at_)) [[unlikely]]
      refuse("it is cut short");
    at_ += size;
    return {at_ - size, size};
  }

  template <std::integral T>
  T number() {
    return boost::endian::endian_load<T, sizeof(T), boost::endian::order::big>(
        reinterpret_cast<const unsigned char*>(raw(sizeof(T)).data()));
  }

  [[gnu::always_inline]] std::uint64_t varint() {
    std::uint64_t value = 0;
    for (int shift = 0; at_ != end_ && shift < 64; shift += 7) {
      const auto next = static_cast<std::uint8_t>(*at_++);
      value |= static_cast<std::uint64_t>(next & 0x7f) << shift;
      if (next < 0x80) return value;
    }
    refuse("a number is cut short or too long");
  }

  [[gnu::always_inline]] std::int64_t signed_varint() {
    const std::uint64_t zigzag = varint();
    return static_cast<std::int64_t>((zigzag >> 1) ^ (0 - (zigzag & 1)));
  }

  /// These three return null as empty.
  std::string_view string() { return raw(length<std::int16_t>()); }
  std::string_view bytes() { return raw(length<std::int32_t>()); }
  /// Returns the number of elements. A broker may claim any number, so reserve no memory by it.
  std::uint64_t array() { return length<std::int32_t>(); }

  /// Skips the tagged fields.
  void end_structure() {
    for (std::uint64_t tags = flexible_ ? varint() : 0; tags > 0; --tags) {
      varint();
      raw(varint());
    }
  }

  [[noreturn, gnu::noinline]] static void refuse(const char* why) { throw Malformed(why); }

 private:
  template <class Fixed>
  std::uint64_t length() {
    if (flexible_) return std::max<std::uint64_t>(varint(), 1) - 1;
    return std::max<Fixed>(number<Fixed>(), 0);
  }

  const char* at_ = nullptr;
  const char* end_ = nullptr;
  bool flexible_ = false;
};

}  // namespace millrace::detail::kafka
