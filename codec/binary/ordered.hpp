#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <string_view>

#include <millrace/codec/binary/wire.hpp>
#include <millrace/codec/reflect/type.hpp>

/// Stores compare keys as bytes, so keys are encoded as bytes that sort in the same order as the keys do. No encoded
/// key is a prefix of another key of the same type, so more bytes can be appended to a key without changing its order.
namespace millrace::detail {

void append_ordered(const Type& type, const void* key, std::string& out);

/// Decodes a key. Throws `Error` unless `bytes` is exactly one key.
void read_ordered(const Type& type, std::string_view bytes, void* into);

/// Decodes the key at the start of `reader`, and leaves the reader just after it. Throws `Error` if the key is corrupt.
void read_ordered(const Type& type, wire::Reader& reader, void* into);

/// Returns the common prefix of the encoded keys that begin with the string `text`. A key may be that string itself, or
/// have it as its first member. Returns nothing if keys of this type do not begin with a string.
[[nodiscard]] std::optional<std::string> ordered_prefix(const Type& type, std::string_view text);

void append_ordered_text(std::string_view text, std::string& out);

/// Appends the same bytes as `append_ordered`, but is faster for strings and integers.
template <class K>
void append_key(const K& key, std::string& out) {
  if constexpr (kind_of<K>() == Kind::string) {
    append_ordered_text(key, out);
  } else if constexpr (kind_of<K>() == Kind::integer && sizeof(K) <= wire::sortable_size) {
    const std::uint64_t flip = std::is_signed_v<K> ? 0 : wire::sign_bit;
    wire::append_sortable(static_cast<std::int64_t>(static_cast<std::uint64_t>(key) ^ flip), out);
  } else {
    append_ordered(type_of<K>(), &key, out);
  }
}

}  // namespace millrace::detail
