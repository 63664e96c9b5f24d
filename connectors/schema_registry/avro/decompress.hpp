#pragma once

#include <string>
#include <string_view>

namespace millrace::detail::avro {

/// The size limit of a container file's block, both compressed and decompressed.
inline constexpr std::size_t largest_block = std::size_t{64} << 20;

/// Overwrites `into` with a block's contents. Throws `BadRecord`.
using Decompress = void (*)(std::string_view compressed, std::string& into);

/// Returns null for the codec "null", whose blocks are not compressed. Throws `Error` for an unknown codec.
[[nodiscard]] Decompress decompressor_for(std::string_view codec);

}  // namespace millrace::detail::avro
