#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace millrace::detail {

/// The positions of all quotes in a JSON text. A reader that scans for the end of one string cannot start on the next
/// until it has found it. With this index, the processor works on all the strings at once.
///
/// It needs AVX-512 VBMI2, which Intel has had since Ice Lake and AMD since Zen 4.
class QuoteIndex {
 public:
  /// Returns false if the processor lacks the instructions, or if the text is very short or long, is not UTF-8, or has
  /// a backslash or a control character. After true, any bytes between two quotes are a valid string as they stand.
  [[nodiscard]] bool build(std::string_view text) {
    return text.size() >= shortest_text && text.size() <= longest_text && build_if_supported(text);
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t operator[](std::size_t number) const { return positions_[number]; }

 private:
  // Texts outside these sizes are scanned as quickly without an index.
  static constexpr std::size_t shortest_text = 32;
  static constexpr std::size_t longest_text = 2048;
  static constexpr std::size_t block_size = 64;

  bool build_if_supported(std::string_view text);

  /// The positions in a block are stored as whole vectors, which may reach past the last of them.
  std::array<std::uint16_t, longest_text + block_size> positions_;
  std::size_t size_ = 0;
};

}  // namespace millrace::detail
