#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <millrace/codec/codec.hpp>
#include <millrace/connectors/keyring/sealed.hpp>

namespace millrace {
namespace detail::keyring {
class KeyStore;
}

/// A log cannot be edited, but a person may ask to be erased from it. So each person, or *subject*, has a key, with
/// which this class seals that person's values. Destroying the key erases them all, wherever they have been copied.
///
/// A keyring is a handle. Copies share the keys, so capture one by value in a topology's functions. Any thread may use
/// it. The members throw `Error`, and no message quotes a sealed value's content.
class Keyring {
 public:
  /// Makes a keyring to pass to `main`, which connects it to the keys that the command line names.
  Keyring();

  /// Makes a keyring for tests. Its keys are kept nowhere else.
  [[nodiscard]] static Keyring in_memory();

  /// Seals a value with the subject's key. If the subject has no key, this makes one, and waits until it is durable.
  template <class T>
  [[nodiscard]] Sealed<T> seal(std::string_view subject, const T& value) const {
    std::string text;
    codec_for<T>().write(value, Form::json, text);
    return Sealed<T>(seal_json(subject, std::move(text)));
  }
  [[nodiscard]] Sealed<std::string> seal(std::string_view subject, const char* value) const {
    return seal(subject, std::string(value));
  }

  /// Returns the value, or nothing if its subject has been forgotten. Every other failure throws.
  template <class T>
  [[nodiscard]] std::optional<T> open(const Sealed<T>& sealed) const {
    const std::optional<std::string> text = open_json(sealed.text());
    if (!text) return std::nullopt;
    std::optional<T> value(std::in_place);
    try {
      codec_for<T>().read({*text, Form::json}, *value);
    } catch (const BadRecord&) {
      refuse_content(detail::type_of<T>());
    }
    return value;
  }

  /// Destroys the subject's keys, as the command `forget` does, and returns how many there were. It takes some seconds,
  /// unless the keyring is in memory.
  std::size_t forget(const std::string& subject) const;  // NOLINT(modernize-use-nodiscard): the count is optional.

  // For the library's own use.

  [[nodiscard]] std::string seal_json(std::string_view subject, std::string json) const;
  [[nodiscard]] std::optional<std::string> open_json(std::string_view sealed) const;
  [[nodiscard]] bool is_connected() const;
  /// Call this before another thread uses the keyring.
  void connect(std::unique_ptr<detail::keyring::KeyStore> store) const;
  [[nodiscard]] detail::keyring::KeyStore& store() const;

 private:
  template <class T>
  static const Codec<T>& codec_for() {
    static const Codec<T> codec = json<T>();
    return codec;
  }

  [[noreturn]] static void refuse_content(const detail::Type& wanted);

  struct Shared;
  std::shared_ptr<Shared> shared_;
};

}  // namespace millrace
