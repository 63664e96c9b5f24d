#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

namespace millrace::detail::kafka {

/// The codecs, by their numbers in a batch's attributes.
enum class Compression : unsigned char { none, gzip, snappy, lz4, zstd };

/// Decompresses the records of batches into the caller's memory, so that no batch can claim more than the caller
/// allows. It keeps the libraries' contexts from one batch to the next.
class Decompressor {
 public:
  Decompressor();
  ~Decompressor();

  /// Returns the size of the result, or nothing if the result does not fit. Throws `Malformed`.
  [[nodiscard]] std::optional<std::size_t> decompress(Compression codec, std::string_view compressed,
                                                      std::span<char> into);

 private:
  struct Contexts;
  std::unique_ptr<Contexts> contexts_;
};

}  // namespace millrace::detail::kafka
