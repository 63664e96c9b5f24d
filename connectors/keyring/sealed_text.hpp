#pragma once

#include <string>
#include <string_view>

#include <millrace/connectors/keyring/key_record.hpp>

namespace millrace::detail::keyring {

/// Returns the text of a sealed value that holds this JSON. Throws `Error` if no record could hold the result.
[[nodiscard]] std::string seal_with(const KeyId& id, const SecretKey& key, std::string json);

/// A sealed value whose text has been taken apart. No error of this class quotes the value.
class SealedText {
 public:
  /// Throws `BadRecord` if the text is not that of a sealed value.
  explicit SealedText(std::string_view text);

  [[nodiscard]] KeyId key_id() const;

  /// Returns the JSON that was sealed. Throws `Error` if the value has been changed.
  [[nodiscard]] std::string open_with(const SecretKey& key) const;

 private:
  std::string bytes_;
};

}  // namespace millrace::detail::keyring
