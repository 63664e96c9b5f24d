#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <millrace/codec/reflect/customize.hpp>

namespace millrace {

class Keyring;

namespace detail::keyring {

/// Throws `BadRecord` unless the text has the form of a sealed value. The message does not quote the text.
void check_sealed(std::string_view text);

}  // namespace detail::keyring

/// A personal value of type `T`, encrypted with the key of the person whom it is about. Use it as the type of a member.
/// `Keyring::seal` makes one, and only `Keyring::open` gives the value back. Topics, stores and everything else hold
/// only its text, which starts with `sealed:`.
template <class T>
class Sealed {
 public:
  /// Holds nothing, and cannot be opened. For a member that may be missing, use a `std::optional<Sealed<T>>`.
  Sealed() = default;

  /// Takes the `text` of another sealed value. Throws `BadRecord` for any other text.
  [[nodiscard]] static Sealed from_text(std::string_view text) {
    if (!text.empty()) detail::keyring::check_sealed(text);
    return Sealed(std::string(text));
  }

  [[nodiscard]] const std::string& text() const { return text_; }

  /// Only copies are equal. Sealing the same value twice gives different results.
  friend bool operator==(const Sealed&, const Sealed&) = default;

 private:
  friend class Keyring;

  explicit Sealed(std::string text) : text_(std::move(text)) {}

  std::string text_;
};

template <class T>
struct CodecOf<Sealed<T>> {
  static const std::string& encode(const Sealed<T>& sealed) { return sealed.text(); }
  static Sealed<T> decode(std::string_view bytes) { return Sealed<T>::from_text(bytes); }
};

}  // namespace millrace
