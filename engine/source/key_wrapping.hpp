#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Producers may put a text key in quotes, behind a schema registry's header, or in a JSON object. If it is then read as
// text, it equals no key of a topic that has the plain text.
namespace millrace::detail {

/// A bit for each wrapping that has been seen. Checkpoints hold these bits.
using Wrappings = std::uint32_t;
inline constexpr Wrappings no_wrapping = 1;

[[nodiscard]] Wrappings wrapping_of(std::string_view key);

/// Whether all keys of one side are wrapped, and none in a way that the other side's are.
[[nodiscard]] constexpr bool is_wrapped_unlike(Wrappings side, Wrappings other) {
  return side != 0 && other != 0 && (side & (other | no_wrapping)) == 0;
}

/// For a message: what a topic's keys are, and how to read them.
[[nodiscard]] std::string explain_wrapping(const std::string& topic, Wrappings wrappings);

}  // namespace millrace::detail
