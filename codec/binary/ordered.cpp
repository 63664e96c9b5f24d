// The encoding of a key depends on its kind:
//
//   boolean                      0 or 1
//   integer                      8 bytes, big-endian, the sign bit flipped if it is signed; 16 bytes for __int128
//   real                         the 8 bytes of the double, big-endian. All bits are flipped if it is negative, and
//                                otherwise only the sign bit. Both zeros are encoded alike, and so are all NaNs
//   time, duration, enumeration  the number that it holds
//   string, bytes, json, custom  the bytes, with each 00 as 00 FF; then 00 01
//   optional                     0; or 1 and the value
//   variant                      the alternative's index as a varint, and the value
//   tuple, record                the members in order
//   list, set, map               1 before each element, or before each key and its value; then 0. The entries of a
//                                hash table are sorted by their bytes
#include <millrace/codec/binary/ordered.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include <millrace/codec/reflect/values.hpp>

namespace millrace::detail {
namespace {

constexpr char escaped_zero = '\xff';
constexpr char end_of_text = '\x01';
constexpr int max_depth = 4 * max_nesting;

void append_unsigned(std::uint64_t value, std::string& out) {
  wire::append_sortable(static_cast<std::int64_t>(value ^ wire::sign_bit), out);
}

std::uint64_t read_unsigned(wire::Reader& in) { return static_cast<std::uint64_t>(in.sortable()) ^ wire::sign_bit; }

/// Maps the bits of a double to an integer that sorts in the same order. The function is its own inverse.
std::int64_t flip_negative(std::int64_t bits) {
  return bits < 0 ? bits ^ std::numeric_limits<std::int64_t>::max() : bits;
}

void append_collection(const Type& type, const void* value, std::string& out) {
  std::vector<std::string> unsorted;
  type.collection->for_each(value, [&](const void* key, const void* element) {
    std::string& to = type.collection->is_unordered ? unsorted.emplace_back() : out;
    to.push_back(1);
    if (key != nullptr) append_ordered(*type.key, key, to);
    append_ordered(*type.element, element, to);
  });
  std::ranges::sort(unsorted);
  for (const std::string& entry : unsorted) out += entry;
  out.push_back(0);
}

[[noreturn]] void corrupt(const Type& type) {
  throw SystemFault(fmt::format("a stored key is corrupt, or is not a {}", signature(type)));
}

bool read_flag(const Type& type, wire::Reader& in) {
  const std::uint8_t byte = in.byte();
  if (byte > 1) corrupt(type);
  return byte == 1;
}

void read_text(const Type& type, wire::Reader& in, std::string& into) {
  into.clear();
  while (true) {
    into += in.take(in.rest().find('\0'));
    const char next = in.take(2)[1];
    if (next == end_of_text) return;
    if (next != escaped_zero) corrupt(type);
    into.push_back('\0');
  }
}

void read(const Type& type, wire::Reader& in, void* into, int depth) {
  if (++depth > max_depth) corrupt(type);
  switch (type.kind) {
    case Kind::nothing:
      return;
    case Kind::boolean:
      return store(read_flag(type, in), into);
    case Kind::integer: {
      Int128 value = type.is_signed ? Int128{in.sortable()} : Int128{read_unsigned(in)};
      if (type.size == sizeof(Int128)) value = value << 64 | read_unsigned(in);
      if (!store_integer(type, value, into)) corrupt(type);
      return;
    }
    case Kind::real:
      return store_real(type, std::bit_cast<double>(flip_negative(in.sortable())), into);
    case Kind::time:
    case Kind::duration:
    case Kind::enumeration:
      return read(*type.element, in, into, depth);
    case Kind::string:
    case Kind::bytes:
      return read_text(type, in, text_of(type, into));
    case Kind::json:
    case Kind::custom: {
      std::string bytes;
      read_text(type, in, bytes);
      return read_encoded(type, bytes, into);
    }
    case Kind::optional:
      if (void* held = type.choice->select(into, read_flag(type, in) ? 1 : 0)) read(*type.element, in, held, depth);
      return;
    case Kind::variant: {
      const std::uint64_t index = in.varint();
      if (index >= type.layout().fields.size()) corrupt(type);
      return read(*type.layout().fields[index].type, in, type.choice->select(into, index), depth);
    }
    case Kind::tuple:
    case Kind::record:
      for (const Field& field : type.layout().fields) read(*field.type, in, field.in(into), depth);
      return;
    case Kind::list:
    case Kind::set:
    case Kind::map: {
      std::size_t count = 0;
      while (read_flag(type, in)) {
        type.collection->put(into, count++, [&](void* key, void* element) {
          if (key != nullptr) read(*type.key, in, key, depth);
          read(*type.element, in, element, depth);
        });
      }
      return type.collection->finish(into, count);
    }
  }
}

}  // namespace

std::optional<std::string> ordered_prefix(const Type& type, std::string_view text) {
  if (type.kind == Kind::string) {
    std::string bytes;
    append_ordered_text(text, bytes);
    return bytes.substr(0, bytes.size() - 2);
  }
  if (type.kind == Kind::optional) {
    const std::optional<std::string> held = ordered_prefix(*type.element, text);
    return held ? std::optional('\x01' + *held) : std::nullopt;
  }
  if ((type.kind != Kind::tuple && type.kind != Kind::record) || type.layout().fields.empty()) return std::nullopt;
  return ordered_prefix(*type.layout().fields.front().type, text);
}

void append_ordered_text(std::string_view text, std::string& out) {
  for (std::size_t zero = text.find('\0'); zero != std::string_view::npos; zero = text.find('\0')) {
    out.append(text.substr(0, zero + 1)).push_back(escaped_zero);
    text.remove_prefix(zero + 1);
  }
  out.append(text).push_back('\0');
  out.push_back(end_of_text);
}

void append_ordered(const Type& type, const void* key, std::string& out) {
  switch (type.kind) {
    case Kind::nothing:
      return;
    case Kind::boolean:
      return out.push_back(as<bool>(key) ? 1 : 0);
    case Kind::integer: {
      const Int128 value = load_integer(type, key);
      const bool wide = type.size == sizeof(Int128);
      if (type.is_signed) wire::append_sortable(static_cast<std::int64_t>(wide ? value >> 64 : value), out);
      if (wide || !type.is_signed) append_unsigned(static_cast<std::uint64_t>(value), out);
      return;
    }
    case Kind::real: {
      double value = load_real(type, key);
      if (value == 0) value = 0;
      if (std::isnan(value)) value = std::numeric_limits<double>::quiet_NaN();
      return wire::append_sortable(flip_negative(std::bit_cast<std::int64_t>(value)), out);
    }
    case Kind::time:
    case Kind::duration:
    case Kind::enumeration:
      return append_ordered(*type.element, key, out);
    case Kind::string:
    case Kind::bytes:
      return append_ordered_text(text_of(type, key), out);
    case Kind::json:
    case Kind::custom:
      return append_ordered_text(encoded(type, key), out);
    case Kind::optional: {
      const void* held = type.choice->get(key);
      out.push_back(held == nullptr ? 0 : 1);
      if (held != nullptr) append_ordered(*type.element, held, out);
      return;
    }
    case Kind::variant:
      wire::append_varint(type.choice->index(key), out);
      return append_ordered(*alternative_of(type, key).type, type.choice->get(key), out);
    case Kind::tuple:
    case Kind::record:
      for (const Field& field : type.layout().fields) append_ordered(*field.type, field.in(key), out);
      return;
    case Kind::list:
    case Kind::set:
    case Kind::map:
      return append_collection(type, key, out);
  }
}

void read_ordered(const Type& type, wire::Reader& reader, void* into) { read(type, reader, into, 0); }

void read_ordered(const Type& type, std::string_view bytes, void* into) {
  wire::Reader reader(bytes);
  read(type, reader, into, 0);
  if (!reader.done()) corrupt(type);
}

}  // namespace millrace::detail
