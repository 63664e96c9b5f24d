#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include <millrace/core/error.hpp>

/// The encodings of numbers and strings that all of millrace's binary formats use.
namespace millrace::detail::wire {

/// Appends a varint: seven bits in each byte, lowest first. The top bit of a byte is set if more bytes follow.
inline void append_varint(std::uint64_t value, std::string& out) {
  for (; value >= 0x80; value >>= 7) out.push_back(static_cast<char>(value | 0x80));
  out.push_back(static_cast<char>(value));
}

/// Appends a zigzag varint, in which 0, -1, 1, -2, ... become 0, 1, 2, 3, ...
inline void append_signed(std::int64_t value, std::string& out) {
  append_varint((static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63), out);
}

/// Appends the length as a varint, and then the bytes.
inline void append_bytes(std::string_view bytes, std::string& out) {
  append_varint(bytes.size(), out);
  out.append(bytes);
}

[[nodiscard]] constexpr std::uint64_t to_big_endian(std::uint64_t value) {
  return std::endian::native == std::endian::big ? value : __builtin_bswap64(value);
}

inline constexpr std::size_t sortable_size = 8;
inline constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;

/// Writes eight bytes that sort as the number does: big-endian, with the sign bit flipped.
inline void put_sortable(std::int64_t value, char* at) {
  const std::uint64_t bits = to_big_endian(static_cast<std::uint64_t>(value) ^ sign_bit);
  std::memcpy(at, &bits, sizeof bits);
}

inline void append_sortable(std::int64_t value, std::string& out) {
  out.resize(out.size() + sortable_size);
  put_sortable(value, out.data() + out.size() - sortable_size);
}

[[nodiscard]] inline std::int64_t get_sortable(std::string_view bytes, std::size_t at = 0) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &bytes[at], sizeof bits);
  return static_cast<std::int64_t>(to_big_endian(bits) ^ sign_bit);
}

/// Reads what the functions above wrote. Throws `SystemFault` rather than read past the end.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }
  [[nodiscard]] std::string_view rest() const { return rest_; }

  std::string_view take(std::uint64_t size) {
    if (size > rest_.size()) throw SystemFault("stored data is cut short or corrupt");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::uint8_t byte() { return static_cast<std::uint8_t>(take(1)[0]); }

  std::uint64_t varint() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const std::uint8_t next = byte();
      value |= static_cast<std::uint64_t>(next & 0x7f) << shift;
      if (next < 0x80) return value;
    }
    throw SystemFault("stored data is corrupt: a number is too long");
  }

  std::int64_t signed_varint() {
    const std::uint64_t zigzag = varint();
    return static_cast<std::int64_t>((zigzag >> 1) ^ (0 - (zigzag & 1)));
  }

  std::string_view bytes() { return take(varint()); }
  std::int64_t sortable() { return get_sortable(take(sortable_size)); }

 private:
  std::string_view rest_;
};

}  // namespace millrace::detail::wire
