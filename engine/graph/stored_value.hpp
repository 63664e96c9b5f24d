#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include <millrace/codec/binary/stored.hpp>
#include <millrace/codec/reflect/type.hpp>
#include <millrace/state/store.hpp>

namespace millrace::detail {

/// The value of a store's entry as it is on disk and in the changelog, for code that reads it without a `Store`. It
/// points into the bytes that it is given.
struct StoredValue {
  explicit StoredValue(std::string_view bytes) {
    wire::Reader reader(bytes);
    marks = Store::read_marks(reader);
    object = reader.rest();
  }

  /// Decodes the object, which must be a `std::string`.
  [[nodiscard]] std::string text() const {
    std::string held;
    read_stored(type_of<std::string>(), object, &held);
    return held;
  }

  std::array<std::int64_t, 2> marks{};
  /// The entry's object, in the stored format (codec/binary/stored.hpp).
  std::string_view object;
};

}  // namespace millrace::detail
