#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace millrace::detail::files {

enum class Compression { none, gzip, zstd };

/// Converts a stream of bytes piece by piece: it compresses, decompresses, or changes their encoding.
class Filter {
 public:
  Filter() = default;
  Filter(const Filter&) = delete;
  Filter& operator=(const Filter&) = delete;
  virtual ~Filter() = default;

  /// Converts as much as it can, and moves the starts of `in` and `out` past what it has used. `is_last` says that no
  /// input follows `in`. Throws `Error`, with a message that goes on after the file's name.
  virtual void convert(std::string_view& in, std::span<char>& out, bool is_last) = 0;

  /// Whether the stream may end here.
  [[nodiscard]] bool is_complete() const { return is_complete_; }

 protected:
  bool is_complete_ = false;
};

/// `compression` must not be `none`.
[[nodiscard]] std::unique_ptr<Filter> decompressor(Compression compression);
[[nodiscard]] std::unique_ptr<Filter> compressor(Compression compression);

/// Converts text to UTF-8. Throws `SetupError` if the C library does not know the encoding.
[[nodiscard]] std::unique_ptr<Filter> text_decoder(const std::string& encoding);

}  // namespace millrace::detail::files
