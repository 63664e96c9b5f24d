#pragma once

#include <string>
#include <string_view>

namespace millrace::detail::avro {

/// Of a container file's block, packed or not.
inline constexpr std::size_t largest_block = std::size_t{64} << 20;

/// Overwrites `into` with a block's contents. Throws `BadRecord`.
using Decompress = void (*)(std::string_view compressed, std::string& into);

/// Null for blocks that are not packed. Throws `Error` if there is no such codec.
[[nodiscard]] Decompress decompressor_for(std::string_view codec);

}  // namespace millrace::detail::avro
