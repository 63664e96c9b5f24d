#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace millrace::detail::files {

/// Finds the records of a JSON document that may be larger than memory: the elements of one array, or a series of
/// objects. It follows only quotes and brackets, and leaves the rest of the grammar to the records' codec.
class JsonSplitter {
 public:
  explicit JsonSplitter(bool is_array) : expects_(is_array ? Expects::opening : Expects::value), is_array_(is_array) {}

  /// Returns how many bytes of blanks and punctuation come before the next value. The caller must drop them.
  std::size_t skip_to_value(std::string_view text);

  /// Returns the value with which the text starts, and which the caller must drop. If the value is not whole yet, it
  /// returns nothing, and must be called again with more of the same text. Throws `BadRecord` if the document is
  /// broken.
  std::optional<std::string_view> value(std::string_view text, bool is_last);

 private:
  enum class Expects { opening, value, comma, nothing };

  /// Returns the size of the value, or nothing if it goes on beyond the text.
  std::optional<std::size_t> scan(std::string_view text);

  Expects expects_;
  bool is_array_;
  // How far the present value has been scanned, and what is open at that place.
  std::size_t scanned_ = 0;
  std::size_t depth_ = 0;
  bool in_string_ = false;
};

}  // namespace millrace::detail::files
