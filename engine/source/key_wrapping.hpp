#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Producers may wrap a text key in quotes, in a schema registry's header, or in a JSON object. If such a key is read as
// text, it matches no key of a topic that has the plain text.
namespace millrace::detail {

/// A set with one bit for each kind of wrapping that has been seen. Checkpoints store these bits.
using Wrappings = std::uint32_t;
inline constexpr Wrappings no_wrapping = 1;

[[nodiscard]] Wrappings wrapping_of(std::string_view key);

/// Whether all keys of `side` are wrapped, and none of them in the same way as a key of `other`.
[[nodiscard]] constexpr bool is_wrapped_unlike(Wrappings side, Wrappings other) {
  return side != 0 && other != 0 && (side & (other | no_wrapping)) == 0;
}

/// Returns a message that says how a topic's keys are wrapped, and how to read them.
[[nodiscard]] std::string explain_wrapping(const std::string& topic, Wrappings wrappings);

}  // namespace millrace::detail
