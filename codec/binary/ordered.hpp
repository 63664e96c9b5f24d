#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <string_view>

#include <millrace/codec/binary/wire.hpp>
#include <millrace/codec/reflect/type.hpp>

/// Keys as bytes that sort as the keys do. No key is a prefix of another of its type, so more may be appended to one.
namespace millrace::detail {

void append_ordered(const Type& type, const void* key, std::string& out);

/// `bytes` must be one whole key. Throws `Error`.
void read_ordered(const Type& type, std::string_view bytes, void* into);

/// Reads the key that `reader` starts with, and leaves what follows it. Throws `Error`.
void read_ordered(const Type& type, wire::Reader& reader, void* into);

/// What the bytes of all keys start with that are, or whose first member is, a string that starts with `text`. Nothing
/// if keys of this type do not start with a string.
[[nodiscard]] std::optional<std::string> ordered_prefix(const Type& type, std::string_view text);

void append_ordered_text(std::string_view text, std::string& out);

/// The same bytes as `append_ordered`, sooner for the usual keys.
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
